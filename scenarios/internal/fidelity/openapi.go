package fidelity

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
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
	paths      gjson.Result
	schemas    *jsonschema.Compiler
}

const contractURL = "urn:opencode:openapi"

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
	c := &contract{paths: gjson.Get(document, "paths"), schemas: jsonschema.NewCompiler()}
	for path, methods := range c.paths.ForEach {
		for method, operation := range methods.ForEach {
			if id := operation.Get("operationId"); id.Exists() {
				c.operations = append(c.operations, Operation{ID: id.String(), Method: strings.ToUpper(method.String()), Path: path.String()})
			}
		}
	}
	tree, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	if err != nil || len(c.operations) == 0 {
		return nil, errors.New("the server serves no OpenAPI document")
	}
	return c, c.schemas.AddResource(contractURL, tree)
}

// breach says how an answer breaks the document, or nothing. An answer that the
// document does not describe cannot break it.
func (c *contract) breach(e exchange) string {
	operation, found := c.operations.Find(e.method, e.path)
	steps := []string{operation.Path, strings.ToLower(e.method), "responses", strconv.Itoa(e.status), "content", "application/json", "schema"}
	described, pointer := c.paths, contractURL+"#/paths"
	for _, step := range steps {
		described = described.Get(gjson.Escape(step))
		pointer += "/" + url.PathEscape(strings.ReplaceAll(step, "/", "~1"))
	}
	if !found || !described.Exists() {
		return ""
	}
	schema, err := c.schemas.Compile(pointer)
	if err != nil {
		return "its schema cannot be read: " + err.Error()
	}
	body, err := jsonschema.UnmarshalJSON(bytes.NewReader(e.body))
	if err != nil {
		return "the body is not JSON"
	}
	if err := schema.Validate(body); err != nil {
		_, causes, _ := strings.Cut(err.Error(), "\n")
		return strings.Join(strings.Fields(causes), " ")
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
		at := fmt.Sprintf("%s %d", operation.ID, e.status)
		if i < len(genuine) && c.breach(genuine[i]) != "" {
			shared = append(shared, at)
		} else {
			differences = append(differences, Difference{At: "openapi " + at, Real: "valid", Fake: breach})
		}
	}
	return differences, shared
}
