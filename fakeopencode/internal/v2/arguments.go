package v2

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// parseArguments reads a call's input and its tool's schema. A schema that cannot be
// read accepts anything, as in OpenCode.
func parseArguments(tool *plugin.Tool, input json.RawMessage) (schema *jsonschema.Schema, value any) {
	if json.Unmarshal(tool.Schema, &schema) != nil || schema == nil || json.Unmarshal(input, &value) != nil {
		return &jsonschema.Schema{}, nil
	}
	return schema, value
}

// repairArguments mends the usual slips of a model, as OpenCode does before any hook.
func repairArguments(tool *plugin.Tool, input json.RawMessage) json.RawMessage {
	schema, value := parseArguments(tool, input)
	before := api.JSON(value)
	if after := api.JSON(repair(schema, value)); !bytes.Equal(before, after) {
		return after
	}
	return input
}

// repair parses what was sent as a string in place of another type, and drops the keys
// that are forbidden, or null although they are optional.
func repair(schema *jsonschema.Schema, value any) any {
	if schema == nil {
		return value
	}
	if text, ok := value.(string); ok && schema.Type != "" && schema.Type != "string" {
		var parsed any
		if json.Unmarshal([]byte(text), &parsed) == nil && hasType(parsed, schema.Type) {
			value = parsed
		}
	}
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = repair(schema.Items, item)
		}
	case map[string]any:
		closed := schema.AdditionalProperties != nil && schema.AdditionalProperties.Not != nil && schema.PatternProperties == nil
		for key, member := range value {
			property := schema.Properties[key]
			value[key] = repair(property, member)
			needless := member == nil && property != nil && !slices.Contains(schema.Required, key) && mismatches(property, nil, "") != nil
			if needless || closed && property == nil {
				delete(value, key)
			}
		}
	}
	return value
}

// checkArguments refuses an input that does not fit the tool's schema.
func checkArguments(tool *plugin.Tool, input json.RawMessage) error {
	schema, value := parseArguments(tool, input)
	problems := mismatches(schema, value, "")
	schema.Schema = "" // The drafts agree on what tools use.
	if resolved, err := schema.Resolve(nil); err == nil && problems == nil {
		if err := resolved.Validate(value); err != nil {
			problems = []string{"- root: " + err.Error()}
		}
	}
	if problems == nil {
		return nil
	}
	return badArguments(tool.Name, input, problems...)
}

func badArguments(tool string, input json.RawMessage, problems ...string) error {
	return misuse("Invalid arguments for tool %q:\n%s\n\nArguments provided:\n%s\n\nUpdate the arguments and call the tool again.",
		tool, strings.Join(problems, "\n"), indented(input))
}

// mismatches words the wrong types and the missing keys as OpenCode does.
func mismatches(schema *jsonschema.Schema, value any, path string) []string {
	if schema == nil {
		return nil
	}
	if schema.Type != "" && !hasType(value, schema.Type) {
		return []string{problem(path, "Expected "+strings.Replace(schema.Type, "integer", "an integer", 1))}
	}
	var problems []string
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			problems = append(problems, mismatches(schema.Items, item, fmt.Sprintf("%s[%d]", path, i))...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(schema.Properties)) {
			if member, present := value[key]; present {
				problems = append(problems, mismatches(schema.Properties[key], member, path+"."+key)...)
			} else if slices.Contains(schema.Required, key) {
				problems = append(problems, problem(path+"."+key, "Missing key"))
			}
		}
	}
	return problems
}

func problem(path, text string) string {
	if path == "" {
		path = "root"
	}
	return "- " + strings.TrimPrefix(path, ".") + ": " + text
}

func hasType(value any, name string) bool {
	switch value := value.(type) {
	case string:
		return name == "string"
	case float64:
		return name == "number" || name == "integer" && value == math.Trunc(value)
	case bool:
		return name == "boolean"
	case []any:
		return name == "array"
	case map[string]any:
		return name == "object"
	}
	return name == "null"
}
