package settings

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type object = map[string]any

// Schema returns the JSON Schema of the settings of the commands under root, for editors.
func Schema(root *cobra.Command) []byte {
	var top object
	_ = json.Unmarshal(format().Schema(struct { // it has just been marshalled
		Waivers []waiver `yaml:"waivers" doc:"checks that may fail until a date"`
	}{}), &top)
	keys, target := top["properties"].(object), sectionSchema(root)
	top["$defs"] = object{"target": target, waiversKey: keys[waiversKey]}
	for key := range target["properties"].(object) {
		keys[key] = object{"$ref": "#/$defs/target/properties/" + key}
	}
	keys[targetsKey] = object{
		"description": "several receivers by name, each with the keys in which it differs",
		"type":        "object", "maxProperties": maxTargets, "additionalProperties": object{"$ref": "#/$defs/target"},
	}
	text, _ := json.MarshalIndent(top, "", "  ") // it holds only maps, lists, text and numbers
	return append(text, '\n')
}

func sectionSchema(cmd *cobra.Command) object {
	keys, flags := object{}, flagsUnder(cmd)
	for name, sharing := range flags {
		keys[name] = flagSchema(sharing)
		if cmd.HasParent() { // each flag is described once
			keys[name] = object{"$ref": "#/$defs/target/properties/" + name}
		}
	}
	for name, child := range commandsOf(cmd) {
		section := sectionSchema(child)
		section["description"] = "keys for " + child.CommandPath() + " alone"
		if flag, shared := keys[name]; shared {
			section = object{"anyOf": []any{flag, section}}
		}
		keys[name] = section
	}
	if takesWaivers(flags) {
		keys[waiversKey] = object{"$ref": "#/$defs/" + waiversKey}
	}
	return object{"type": []string{"object", "null"}, "properties": keys, "additionalProperties": false}
}

// flagSchema allows text anywhere, since any value may be a ${VARIABLE}.
func flagSchema(sharing []*pflag.Flag) object {
	types := []string{"string"}
	for _, flag := range sharing {
		switch {
		case flag.Value.Type() == "bool":
			types = append(types, "boolean")
		case isList(flag) && pairSeparator(flag) != "":
			types = append(types, "array", "object")
		case isList(flag):
			types = append(types, "array")
		default:
			types = append(types, "number")
		}
	}
	slices.Sort(types)
	_, usage := pflag.UnquoteUsage(sharing[0])
	return object{"description": strings.TrimSpace(usage), "type": slices.Compact(types)}
}
