package fidelity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
)

// An Operation is a route of real OpenCode.
type Operation struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	// Path has {parameters}, and may end in * for the rest of a path.
	Path string `json:"path"`
}

func (o Operation) String() string { return fmt.Sprintf("%s %s (%s)", o.Method, o.Path, o.ID) }

// Operations are those of one server.
type Operations []Operation

// Find returns the operation that serves a request. A fixed segment beats a parameter.
func (all Operations) Find(method, target string) (Operation, bool) {
	path, _, _ := strings.Cut(target, "?")
	fitting := slices.DeleteFunc(slices.Clone(all), func(o Operation) bool { return o.Method != method || !o.fits(path) })
	if len(fitting) == 0 {
		return Operation{}, false
	}
	return slices.MinFunc(fitting, func(a, b Operation) int {
		return cmp.Compare(strings.Count(a.Path, "{"), strings.Count(b.Path, "{"))
	}), true
}

func (o Operation) fits(path string) bool {
	if prefix, open := strings.CutSuffix(o.Path, "*"); open {
		return strings.HasPrefix(path, prefix)
	}
	return slices.EqualFunc(strings.Split(o.Path, "/"), strings.Split(path, "/"), func(want, got string) bool {
		return want == got || strings.HasPrefix(want, "{")
	})
}

func (all Operations) without(others Operations) Operations {
	return slices.DeleteFunc(slices.Clone(all), func(o Operation) bool { return slices.Contains(others, o) })
}

// A contract is the OpenAPI document that a real server serves.
type contract struct {
	operations Operations
	// answers has a property for each answer that has a schema, under its [answerName].
	answers *jsonschema.Resolved
}

func (s side) fetchContract(ctx context.Context) (*contract, error) {
	var document Answer
	fetch := Case{Cold: true, Play: func(p *Player) {
		p.muted = true
		document = p.Get(p.api().document)
	}}
	var played error
	if err := s.playAll(ctx, []Case{fetch}, func(_ Case, t take) { played = t.err }); err != nil || played != nil {
		return nil, errors.Join(err, played)
	}
	return parseContract(document.Raw)
}

func parseContract(document string) (*contract, error) {
	// The validator finds shared schemas only under $defs.
	tree := gjson.Parse(strings.ReplaceAll(document, `"#/components/schemas/`, `"#/$defs/`))
	c, answers := new(contract), map[string]json.RawMessage{}
	for path, methods := range tree.Get("paths").ForEach {
		for method, described := range methods.ForEach {
			operation := Operation{ID: described.Get("operationId").String(), Method: strings.ToUpper(method.String()), Path: path.String()}
			if operation.ID == "" {
				continue
			}
			c.operations = append(c.operations, operation)
			for status, response := range described.Get("responses").ForEach {
				if schema := response.Get("content.application/json.schema"); schema.Exists() {
					answers[answerName(operation, int(status.Int()))] = json.RawMessage(schema.Raw)
				}
			}
		}
	}
	if len(c.operations) == 0 {
		return nil, errors.New("the server serves no OpenAPI document")
	}
	var root jsonschema.Schema
	err := json.Unmarshal(fmt.Appendf(nil, `{"$defs":%s,"properties":%s}`, cmp.Or(tree.Get("components.schemas").Raw, "{}"), compact(answers)), &root)
	if err == nil {
		c.answers, err = root.Resolve(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the schemas of its OpenAPI document: %w", err)
	}
	return c, nil
}

func answerName(operation Operation, status int) string {
	return fmt.Sprintf("%s %d", operation.ID, status)
}

// breach says how an answer breaks the document, or nothing. An answer that the
// document does not describe cannot break it.
func (c *contract) breach(e exchange) string {
	operation, _ := c.operations.Find(e.method, e.path)
	name := answerName(operation, e.status)
	if c.answers.Schema().Properties[name] == nil {
		return ""
	}
	var body any
	if json.Unmarshal(e.body, &body) != nil {
		return "the body is not JSON"
	}
	if err := c.answers.Validate(map[string]any{name: body}); err != nil {
		return strings.Join(strings.Fields(err.Error()), " ")
	}
	return ""
}

// validate checks both sides' answers to the same requests. Real OpenCode breaks
// its own document here and there, and then the fake has to as well.
func (c *contract) validate(genuine, fake []exchange) (differences []Difference, shared []string) {
	for i, e := range fake {
		breach := c.breach(e)
		if breach == "" {
			continue
		}
		operation, _ := c.operations.Find(e.method, e.path)
		at := answerName(operation, e.status)
		if i < len(genuine) && c.breach(genuine[i]) != "" {
			shared = append(shared, at)
		} else {
			differences = append(differences, Difference{At: "openapi " + at, Real: "valid", Fake: breach})
		}
	}
	return differences, shared
}
