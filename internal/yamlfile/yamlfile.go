// Package yamlfile reads the YAML files that users write. It bounds their size
// and nesting, and every error names the file, the place and the cause.
package yamlfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// ErrEmpty is the error for a file that holds nothing, or only comments.
var ErrEmpty = errors.New("the file is empty")

var errSecondDocument = errors.New("a second YAML document starts here; a file holds one")

// File is one parsed YAML document.
type File struct {
	Name string
	Root ast.Node
}

// Read parses the file at path.
func Read(path string) (*File, error) {
	data, err := readBounded(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse parses data, which errors call name.
func Parse(name string, data []byte) (*File, error) {
	text, err := decode(name, data)
	if err != nil {
		return nil, err
	}
	f := &File{Name: name}
	tokens := lexer.Tokenize(string(text))
	if err := f.checkShape(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, fmt.Errorf("%w%s", f.placed(err), syntaxHint(string(text), err))
	}
	for _, document := range parsed.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		if f.Root != nil {
			return nil, f.errorAt(document.Body.GetToken(), errSecondDocument)
		}
		f.Root = document.Body
	}
	if f.Root == nil {
		return nil, fmt.Errorf("%s: %w", name, ErrEmpty)
	}
	if err := f.checkAliases(); err != nil {
		return nil, err
	}
	return f, nil
}

// Decode stores the document in the value that v points to. An unknown key is an error.
func (f *File) Decode(v any, options ...yaml.DecodeOption) error {
	if err := yaml.NodeToValue(f.Root, v, append(options, yaml.Strict())...); err != nil {
		return f.placed(err)
	}
	return nil
}

// Line is the line of the value at a YAML path such as "$.moves[2]".
func (f *File) Line(path string) int { return f.find(path).Position.Line }

// Errorf is an error about the value at a YAML path such as "$.moves[2].send".
// If the file has no such value, the error points at the nearest one around it.
func (f *File) Errorf(path, format string, args ...any) error {
	return f.errorAt(f.find(path), fmt.Errorf(format, args...))
}

func (f *File) find(path string) *token.Token {
	for ; len(path) > 1; path = path[:max(strings.LastIndexAny(path, ".["), 0)] {
		if parsed, err := yaml.PathString(path); err == nil {
			if node, _ := parsed.FilterNode(f.Root); node != nil {
				return start(node)
			}
		}
	}
	return start(f.Root)
}

// start is where a reader sees node begin: a block mapping's own token is its first colon.
func start(node ast.Node) *token.Token {
	if mapping, ok := node.(*ast.MappingNode); ok && len(mapping.Values) > 0 {
		return mapping.Values[0].Key.GetToken()
	}
	return node.GetToken()
}

func (f *File) errorAt(at *token.Token, cause error) error {
	return fmt.Errorf("%s:%d:%d: %w", f.Name, at.Position.Line, at.Position.Column, cause)
}

// placed rewrites an error of the YAML library, which speaks of Go types and quotes the source.
func (f *File) placed(err error) error {
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok && wrong.Token != nil {
		return f.errorAt(wrong.Token, fmt.Errorf("expected %s here", kindName(wrong.DstType)))
	}
	if known, ok := errors.AsType[yaml.Error](err); ok && known.GetToken() != nil {
		return f.errorAt(known.GetToken(), errors.New(known.GetMessage()))
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}
