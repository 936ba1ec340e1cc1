package profile

import "encoding/json"

// Schema returns the JSON Schema of a profile.
func Schema() []byte {
	var schema map[string]any
	_ = json.Unmarshal(format().Schema(file{}), &schema) // it was just written as JSON
	allowVariables(schema)
	text, _ := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n')
}

// allowVariables lets ${name} stand where the schema wants a choice, a time, a number or a boolean.
func allowVariables(schema map[string]any) {
	if schema["enum"] != nil || schema["pattern"] != nil || schema["type"] == "boolean" || schema["type"] == "integer" && schema["maximum"] == nil {
		literal := map[string]any{}
		for keyword, value := range schema {
			if keyword != "description" {
				literal[keyword] = value
				delete(schema, keyword)
			}
		}
		schema["anyOf"] = []any{literal, map[string]any{"type": "string", "pattern": variableUse.String()}}
		return
	}
	inner, _ := schema["anyOf"].([]any)
	inner = append(inner, schema["items"], schema["additionalProperties"])
	properties, _ := schema["properties"].(map[string]any)
	for _, property := range properties {
		inner = append(inner, property)
	}
	for _, value := range inner {
		if child, ok := value.(map[string]any); ok {
			allowVariables(child)
		}
	}
}
