// Package toolargs makes one struct both the schema of a tool's arguments and
// their check, which OpenCode 1.x leaves to the tool.
package toolargs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Types gives the schemas that a Go type alone does not tell.
type Types = map[reflect.Type]*jsonschema.Schema

// OneOf is the schema of a string with fixed choices.
func OneOf[T ~string](choices ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, string(choice))
	}
	return schema
}

// Schema describes the arguments Args.
type Schema[Args any] struct {
	// JSON is what the model is shown.
	JSON   json.RawMessage
	schema *jsonschema.Schema
}

// For reads the json and jsonschema tags of Args. It panics if they make no schema.
func For[Args any](types Types) Schema[Args] {
	schema := must(jsonschema.For[Args](&jsonschema.ForOptions{TypeSchemas: types}))
	// Told that there are no other properties, 2.x strips them, and a misspelt
	// argument would go unnoticed.
	schema.AdditionalProperties = nil
	for _, property := range schema.Properties {
		// A pointer or a slice may also be null. Not every provider takes a list of types.
		if len(property.Types) > 0 {
			property.Type, property.Types = property.Types[len(property.Types)-1], nil
		}
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	return Schema[Args]{JSON: must(json.Marshal(schema)), schema: schema}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Decode names the first argument that is unknown, mistyped or missing. A null counts as absent.
func (s Schema[Args]) Decode(raw json.RawMessage) (args Args, err error) {
	if len(raw) == 0 {
		raw = json.RawMessage("{}")
	}
	var given map[string]any
	if json.Unmarshal(raw, &given) != nil {
		return args, errors.New("the arguments must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property := s.schema.Properties[name]
		if property == nil {
			return args, fmt.Errorf("unknown argument %q: it takes %s", name, s.names())
		}
		if given[name] != nil && must(property.Resolve(nil)).Validate(given[name]) != nil {
			return args, fmt.Errorf("argument %q must be %s", name, expected(property))
		}
	}
	for _, name := range s.schema.Required {
		if text, isText := given[name].(string); given[name] == nil || isText && strings.TrimSpace(text) == "" {
			return args, fmt.Errorf("argument %q is required, and cannot be blank", name)
		}
	}
	err = json.Unmarshal(raw, &args)
	return args, err
}

func (s Schema[Args]) names() string {
	if len(s.schema.PropertyOrder) == 0 {
		return "none"
	}
	return strings.Join(s.schema.PropertyOrder, ", ")
}

func expected(property *jsonschema.Schema) string {
	switch {
	case property.Enum != nil:
		return fmt.Sprintf("one of %q", property.Enum)
	case property.Type == "array":
		return "a list of " + property.Items.Type + "s"
	case property.Type == "integer":
		return "a whole number"
	case property.Type == "boolean":
		return "true or false"
	}
	return "a " + property.Type
}
