package script

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/internal/yamlfile"
)

// document is a script as it is stored.
type document struct {
	Version int `json:"version" jsonschema:"The version of the script format."`
	Script  `json:",inline"`
}

// Read reads a script from a YAML or JSON file. An error names the file, the line
// and the cause.
func Read(path string) (*Script, error) {
	file, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return decode(file)
}

// Parse reads a script from data, which errors call name.
func Parse(name string, data []byte) (*Script, error) {
	file, err := yamlfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	return decode(file)
}

func decode(file *yamlfile.File) (*Script, error) {
	var stored document
	file.KeepText(isText)
	err := file.Decode(&stored)
	// A newer format may have keys that this one lacks, so its version is the better news.
	if stored.Version != Version && (err == nil || stored.Version != 0) {
		return nil, file.Errorf("$.version", "a script starts with \"version: %d\", the only version that this fake reads", Version)
	}
	if err != nil {
		return nil, err
	}
	if found := stored.firstFlaw(); found != nil {
		return nil, file.Errorf("$."+found.path, "%w", found.cause)
	}
	return &stored.Script, nil
}

var textKeys = []string{"text", "reasoning", "contains", "matches", "shell", "permission", "hold", "name", "message", "prompt", "description"}

// isText leaves out a tool's arguments, which keep YAML's types.
func isText(keys []string) bool {
	return slices.Contains(textKeys, keys[len(keys)-1]) && !slices.Contains(keys, "input")
}

// Marshal returns the script as JSON that [Parse] reads.
func (s *Script) Marshal() ([]byte, error) {
	return json.MarshalIndent(document{Version, *s}, "", " ")
}

// Schema returns the JSON Schema of a script file, for editors.
func Schema() ([]byte, error) {
	schema, err := jsonschema.For[document](&jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{
			reflect.TypeFor[control.Stage]():     enum(control.Stages()),
			reflect.TypeFor[control.FaultName](): enum(control.FaultNames()),
		},
	})
	if err != nil {
		return nil, err
	}
	schema.Schema = "https://json-schema.org/draft/2020-12/schema"
	schema.Title = "fakeopencode script"
	schema.Properties["version"].Enum = []any{Version}
	return json.MarshalIndent(schema, "", "  ")
}

func enum[T ~string](values []T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}
