package controlapi

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/paydrill/paydrill/internal/shared/version"
)

type object = map[string]any

func (a *api) document() object {
	paths := map[string]object{}
	for _, route := range a.routes {
		path := strings.ReplaceAll(route.path, "...}", "}")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(route.method)] = route.operation()
	}
	security := []object{{"controlToken": []string{}}}
	if a.options.Token == "" {
		security = []object{}
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": a.options.Title + " control API", "version": version.String()},
		"paths":    paths,
		"security": security,
		"components": object{
			"schemas":         object{"Problem": schemaOf(reflect.TypeFor[Problem]())},
			"securitySchemes": object{"controlToken": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func (route Route) operation() object {
	success := object{"description": http.StatusText(route.status)}
	if route.response != nil {
		success["content"] = content("application/json", schemaOf(route.response))
	}
	id := strings.ToLower(route.method)
	parameters := []object{}
	for segment := range strings.SplitSeq(strings.TrimPrefix(route.path, Prefix+"/"), "/") {
		name := strings.Trim(segment, "{.}")
		id += "-" + strings.ReplaceAll(name, ".", "-")
		if name != segment {
			parameters = append(parameters, object{"name": name, "in": "path", "required": true, "schema": object{"type": "string"}})
		}
	}
	for _, param := range route.query {
		schema := object{"type": cmp.Or(param.Type, "string")}
		if param.Choices != nil {
			schema["enum"] = param.Choices
		}
		parameters = append(parameters, object{"name": param.Name, "in": "query", "description": param.About, "schema": schema})
	}
	operation := object{
		"operationId": id, "summary": route.summary, "parameters": parameters,
		"responses": object{
			strconv.Itoa(route.status): success,
			"default": object{
				"description": "What went wrong",
				"content":     content("application/problem+json", object{"$ref": "#/components/schemas/Problem"}),
			},
		},
	}
	if route.request != nil {
		schema := schemaOf(route.request)
		operation["requestBody"] = object{"required": len(schema.Required) > 0, "content": content("application/json", schema)}
	}
	if route.open {
		operation["security"] = []object{}
	}
	return operation
}

func content(mediaType string, schema any) object { return object{mediaType: object{"schema": schema}} }

// schemaOf writes every type out in place, so a route's types may not be recursive.
// A field is required unless it is omitempty or omitzero.
func schemaOf(t reflect.Type) *jsonschema.Schema {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true}
	schema := reflector.ReflectFromType(t)
	schema.Version = ""
	allowNulls(schema, t)
	return schema
}

// allowNulls adds what the reflector leaves out: encoding/json writes a nil field as null.
func allowNulls(schema *jsonschema.Schema, t reflect.Type) {
	if schema == nil {
		return
	}
	switch t.Kind() {
	case reflect.Pointer:
		allowNulls(schema, t.Elem())
	case reflect.Slice:
		allowNulls(schema.Items, t.Elem())
	case reflect.Map:
		allowNulls(schema.AdditionalProperties, t.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if schema.Properties == nil || name == "" {
				continue
			}
			property, ok := schema.Properties.Get(name)
			if !ok {
				continue
			}
			allowNulls(property, field.Type)
			nilable := field.Type.Kind() == reflect.Pointer || field.Type == reflect.TypeFor[[]byte]()
			if nilable && !strings.Contains(options, "omit") {
				schema.Properties.Set(name, &jsonschema.Schema{AnyOf: []*jsonschema.Schema{property, {Type: "null"}}})
			}
		}
	}
}

// fieldNames lists an object's fields, and after each one those inside it, as outer.inner.
func fieldNames(schema *jsonschema.Schema) []string {
	if schema.Items != nil {
		return fieldNames(schema.Items)
	}
	var names []string
	for name, property := range schema.Properties.FromOldest() {
		inner := fieldNames(property)
		for i := range inner {
			inner[i] = name + "." + inner[i]
		}
		names = slices.Concat(names, []string{name}, inner)
	}
	return names
}
