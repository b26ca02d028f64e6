package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/seatcheck/seatcheck/internal/yamlfile"
)

const (
	inlineName = "OPENCODE_CONFIG_CONTENT"
	schemaURL  = "https://opencode.ai/config.json"
	maxDepth   = 500
	maxFilled  = 16 << 20
)

var (
	envReference  = regexp.MustCompile(`\{env:[^}]+\}`)
	fileReference = regexp.MustCompile(`\{file:[^}]+\}`)
)

// read parses the document at path. It is nil when the file is missing or empty.
func (s Source) read(path string) (*object, error) {
	text, err := yamlfile.Text(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, unreadable(path, err.Error())
	}
	return s.document(path, filepath.Dir(path), text)
}

// inline parses OPENCODE_CONFIG_CONTENT. It is nil when the variable is not set.
func (s Source) inline() (*object, error) {
	return s.document(inlineName, s.Directory, strings.TrimPrefix(s.Getenv(inlineName), "\ufeff"))
}

// document fills in the {env:NAME} and {file:PATH} references of text, and parses it.
func (s Source) document(name, dir, text string) (*object, error) {
	if text == "" {
		return nil, nil
	}
	filled, err := s.fill(dir, text)
	if err != nil {
		return nil, unreadable(name, err.Error())
	}
	return parse(name, filled)
}

// fill replaces the references of a document in dir. 2.x takes a file that it cannot read as empty.
func (s Source) fill(dir, text string) (string, error) {
	var (
		failure error
		added   int
	)
	replace := func(references *regexp.Regexp, text string, lookUp func(string) (string, error)) string {
		return references.ReplaceAllStringFunc(text, func(reference string) string {
			if failure != nil {
				return ""
			}
			content, err := lookUp(reference)
			if added += len(content); added > maxFilled {
				failure = fmt.Errorf("its references add more than the limit of %d MiB", maxFilled>>20)
			} else if s.Line == 1 {
				failure = err
			}
			return content
		})
	}
	text = replace(envReference, text, func(reference string) (string, error) {
		return s.Getenv(reference[len("{env:") : len(reference)-1]), nil
	})
	var filled strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "//") {
			line = replace(fileReference, line, func(reference string) (string, error) { return s.referencedFile(dir, reference) })
		}
		filled.WriteString(line)
	}
	return filled.String(), failure
}

// referencedFile is the content of a {file:PATH} reference, escaped for a JSON string.
func (s Source) referencedFile(dir, reference string) (string, error) {
	path := reference[len("{file:") : len(reference)-1]
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(s.Getenv("HOME"), rest)
	}
	path = Resolve(dir, path)
	content, err := yamlfile.Text(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf(`bad file reference: "%s" %s does not exist`, reference, path)
	}
	if err != nil {
		return "", fmt.Errorf(`bad file reference: "%s": %w`, reference, err)
	}
	quoted := encode(strings.TrimSpace(content))
	return string(quoted[1 : len(quoted)-1]), nil
}

// parse reads JSON with comments and trailing commas.
func parse(name, text string) (*object, error) {
	if tooDeep(text) {
		return nil, unreadable(name, fmt.Sprintf("nested deeper than %d levels", maxDepth))
	}
	source := text
	if strings.Contains(text[strings.LastIndexByte(text, '\n')+1:], "//") {
		source += "\n" // hujson wants a line comment closed
	}
	tree, err := hujson.Parse([]byte(source))
	if err != nil {
		return nil, syntaxError(name, text, err)
	}
	value := fromTree(tree)
	root, ok := value.(*object)
	if !ok {
		return nil, invalid(name, Issue{[]string{}, fmt.Sprintf("Expected Config, got %s", encode(value))})
	}
	return root, nil
}

// tooDeep guards the recursive parser. It counts brackets in strings too, which the limit allows for.
func tooDeep(text string) bool {
	depth := 0
	for _, char := range []byte(text) {
		switch char {
		case '{', '[':
			if depth++; depth > maxDepth {
				return true
			}
		case '}', ']':
			depth = max(0, depth-1)
		}
	}
	return false
}

func fromTree(tree hujson.Value) any {
	switch node := tree.Value.(type) {
	case *hujson.Object:
		members := newObject()
		for _, member := range node.Members {
			name, _ := fromTree(member.Name).(string)
			members.set(name, fromTree(member.Value))
		}
		return members
	case *hujson.Array:
		items := make([]any, len(node.Elements))
		for i, element := range node.Elements {
			items[i] = fromTree(element)
		}
		return items
	case hujson.Literal:
		switch node.Kind() {
		case '"':
			return node.String()
		case '0':
			return json.Number(node)
		case 't', 'f':
			return node.Bool()
		}
	}
	return nil
}

// Resolve is path if that is absolute, and otherwise path under dir.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// documentsIn are the two names that a folder's configuration may have, in loading order.
func documentsIn(dir string) []string {
	return []string{filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc")}
}
