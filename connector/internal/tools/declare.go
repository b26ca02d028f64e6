package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/manager"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

// none is the arguments of a tool that takes none.
type none struct{}

type yieldStatus string

// argumentTypes gives the schemas that a Go type alone does not tell.
var argumentTypes = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[[]string]():             {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
	reflect.TypeFor[mesh.Status]():          oneOf(mesh.Idle, mesh.Working, mesh.Waiting),
	reflect.TypeFor[delivery.Attention]():   oneOf(delivery.Open, delivery.DND, delivery.Focus),
	reflect.TypeFor[delivery.ChannelMode](): oneOf(delivery.Normal, delivery.Quiet, delivery.Muted),
	reflect.TypeFor[yieldStatus]():          oneOf(manager.Done, manager.Blocked, manager.Handoff),
}

func oneOf[T ~string](choices ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, string(choice))
	}
	return schema
}

// declaration is a tool of no seat in particular.
type declaration struct {
	name, description string
	schema            json.RawMessage
	run               func(k *kit, ctx context.Context, arguments json.RawMessage) (string, error)
}

func declare[Args any](name string, run func(*kit, context.Context, Args) (string, error), description string) declaration {
	schema := must(jsonschema.For[Args](&jsonschema.ForOptions{TypeSchemas: argumentTypes}))
	// Told that there are no other properties, 2.x strips them, and a misspelt
	// argument would go unnoticed.
	schema.AdditionalProperties = nil
	for _, property := range schema.Properties {
		// A pointer tells absent from empty. Not every provider takes a list of types.
		if property.Types != nil {
			property.Type, property.Types = "string", nil
		}
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	return declaration{name, description, must(json.Marshal(schema)), func(k *kit, ctx context.Context, raw json.RawMessage) (string, error) {
		var args Args
		if err := decode(schema, raw, &args); err != nil {
			return "", err
		}
		return run(k, ctx, args)
	}}
}

// must is for what depends on this package's declarations alone.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (d declaration) boundTo(k *kit) host.Tool {
	return host.Tool{
		Namespace: namespace, Name: d.name, Description: d.description, Schema: d.schema,
		Run: func(ctx context.Context, _ host.Call, args json.RawMessage) (string, error) {
			result, err := d.run(k, ctx, args)
			if err != nil {
				return "", fmt.Errorf("%s_%s: %w", namespace, d.name, err)
			}
			return result, nil
		},
	}
}

// decode checks arguments against a schema, since 1.x checks nothing. A null
// counts as absent.
func decode(schema *jsonschema.Schema, raw json.RawMessage, args any) error {
	if len(raw) == 0 {
		raw = json.RawMessage("{}")
	}
	var given map[string]any
	if json.Unmarshal(raw, &given) != nil {
		return errors.New("the arguments must be a JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property := schema.Properties[name]
		if property == nil {
			return fmt.Errorf("unknown argument %q: it takes %s", name, listOr(schema.PropertyOrder, "none"))
		}
		if given[name] != nil && must(property.Resolve(nil)).Validate(given[name]) != nil {
			return fmt.Errorf("argument %q must be %s", name, expected(property))
		}
	}
	for _, name := range schema.Required {
		if text, _ := given[name].(string); strings.TrimSpace(text) == "" {
			return fmt.Errorf("argument %q is required, and cannot be blank", name)
		}
	}
	return json.Unmarshal(raw, args)
}

func expected(property *jsonschema.Schema) string {
	switch {
	case property.Enum != nil:
		return fmt.Sprintf("one of %q", property.Enum)
	case property.Type == "array":
		return "a list of strings"
	}
	return "a string"
}

// badArgument names the argument that an error is about.
func badArgument(name string, err error) error { return fmt.Errorf("argument %q: %w", name, err) }

func listOr(items []string, otherwise string) string {
	if len(items) == 0 {
		return otherwise
	}
	return strings.Join(items, ", ")
}
