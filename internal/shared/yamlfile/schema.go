package yamlfile

import (
	"encoding/json"
	"reflect"
	"slices"
	"time"
)

type object = map[string]any

// Schema returns the JSON Schema of the struct that Decode would fill. It is for editors, so it
// offers each key and word in its documented spelling only.
func (f Format) Schema(of any) []byte {
	t := reflect.Indirect(reflect.ValueOf(of)).Type()
	g := generator{definitions: object{}, recursive: map[reflect.Type]bool{}}
	top := g.keys(layoutOf(t))
	top["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	top["title"] = "paydrill " + f.Name.String()
	top["properties"].(object)["version"] = object{
		"type": "integer", "minimum": 1, "maximum": f.Version, "description": "the version of the file's format",
	}
	if len(g.definitions) > 0 {
		top["$defs"] = g.definitions
	}
	text, _ := json.MarshalIndent(top, "", "  ") // it holds only maps, lists, text and numbers
	return append(text, '\n')
}

// generator writes types in place, but for those that contain themselves.
type generator struct {
	open        []reflect.Type
	recursive   map[reflect.Type]bool
	definitions object
}

func (g *generator) schema(t reflect.Type, enum []string) object {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Value]() || kind == reflect.Interface:
		return object{}
	case kind == reflect.Pointer:
		return g.schema(t.Elem(), enum)
	case kind == reflect.Slice && !readsText(t):
		item := g.schema(t.Elem(), enum)
		return object{"anyOf": []object{{"type": "array", "items": item}, item}}
	case kind == reflect.Map && !readsText(t):
		schema := object{"type": "object", "additionalProperties": g.schema(t.Elem(), enum)}
		if choices := choicesOf(t.Key(), nil); choices != nil {
			schema["propertyNames"] = object{"enum": choices}
		}
		return schema
	case kind == reflect.Struct && !readsText(t):
		return g.structure(t)
	}
	return scalarSchema(t, choicesOf(t, enum))
}

func scalarSchema(t reflect.Type, choices []string) object {
	switch zero := reflect.Zero(t); {
	case choices != nil:
		return object{"enum": choices}
	case t == reflect.TypeFor[time.Duration]():
		return object{"type": []string{"string", "integer"}, "minimum": 0, "maximum": 0, "pattern": `^(0|-?([0-9.]+ ?(ns|us|µs|ms|s|m|h) ?)+)$`}
	case readsText(t) || t.Kind() == reflect.String:
		return object{"type": []string{"string", "number", "boolean"}}
	case t.Kind() == reflect.Bool:
		return object{"type": "boolean"}
	case zero.CanFloat():
		return object{"type": "number"}
	}
	return object{"type": "integer"}
}

func (g *generator) structure(t reflect.Type) object {
	reference := object{"$ref": "#/$defs/" + t.Name()}
	if slices.Contains(g.open, t) {
		g.recursive[t] = true
		return reference
	}
	g.open = append(g.open, t)
	keys := layoutOf(t)
	schema := g.keys(keys)
	if short, ok := keys.short(); ok {
		schema = object{"anyOf": []object{schema, g.schema(short.typ, short.enum)}}
	}
	g.open = g.open[:len(g.open)-1]
	if g.recursive[t] {
		g.definitions[t.Name()] = schema
		return reference
	}
	return schema
}

func (g *generator) keys(keys layout) object {
	properties := object{}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	var required []string
	for _, f := range keys.fields {
		property := g.schema(f.typ, f.enum)
		if f.doc != "" {
			property["description"] = f.doc
		}
		properties[f.name] = property
		if f.required {
			required = append(required, f.name)
			schema["required"] = required
		}
	}
	if keys.others != nil {
		schema["additionalProperties"] = g.schema(keys.others.typ.Elem(), nil)
	}
	return schema
}
