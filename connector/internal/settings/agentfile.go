package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/seatcheck/seatcheck/internal/yamlfile"
)

// The keys of an agent file, by the shape of their values.
var (
	scalarKeys = []string{"name", "role", "kind", "description", "model", "variant", "agent", "owner"}
	listKeys   = []string{"tags", "subscribe", "allowSubscribe", "allowPublish", "quiet", "muted", "capabilities"}
	knownKeys  = slices.Concat(scalarKeys, listKeys, []string{optionsKey})
)

const optionsKey = "launchOptions"

// refusedKeys are keys that other connectors or older files use.
var refusedKeys = map[string]error{
	"channels":   errors.New("this key was replaced: use subscribe, and allowSubscribe for what may be read"),
	"publish":    errors.New("this key was replaced: use allowPublish"),
	"connectors": errToolSharing,
	"mcpServers": errToolSharing,
}

// agentFile is YAML between two fences, followed by the persona.
type agentFile struct {
	// fields holds the known scalars and lists; a list's entries are joined by commas.
	fields        map[string]value
	launchOptions map[string]any
	meta          map[string]string
	persona       string
}

func readAgentFile(path string) (agentFile, error) {
	text, err := yamlfile.Text(path)
	if err != nil {
		return agentFile{}, fmt.Errorf("the agent file: %w", err)
	}
	return parseAgentFile(path, text)
}

func parseAgentFile(path, text string) (agentFile, error) {
	front, persona, err := splitFrontMatter(text)
	if err != nil {
		return agentFile{}, fmt.Errorf("%s:1: %w", path, err)
	}
	if err := checkHashes(path, front); err != nil {
		return agentFile{}, err
	}
	document, err := yamlfile.Parse(path, []byte(front))
	if errors.Is(err, yamlfile.ErrEmpty) {
		return agentFile{}, fmt.Errorf("%s:1: %w", path, errNoName)
	} else if err != nil {
		return agentFile{}, err
	}
	entries, isMapping := document.Root.(*ast.MappingNode)
	if !isMapping {
		return agentFile{}, document.Errorf("$", "expected lines like `name: ada` between the --- fences")
	}
	var decoded map[string]any
	if err := document.Decode(&decoded, yaml.UseOrderedMap()); err != nil {
		return agentFile{}, err
	}

	file := agentFile{fields: map[string]value{}, meta: map[string]string{}, persona: strings.TrimSpace(persona)}
	var problems []error
	for _, entry := range entries.Values {
		key := entry.Key.GetToken()
		origin := fmt.Sprintf("%s:%d: %s", path, key.Position.Line, key.Value)
		if err := file.add(key.Value, origin, entry.Value, decoded[key.Value]); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", origin, err))
		}
	}
	if len(problems) == 0 && file.fields["name"].blank() {
		return agentFile{}, document.Errorf("$", "%w", errNoName)
	}
	return file, errors.Join(problems...)
}

// splitFrontMatter blanks the opening fence and keeps its line, so that the
// YAML's line numbers are the file's.
func splitFrontMatter(text string) (front, persona string, err error) {
	var lines strings.Builder
	opened, read := false, 0
	for line := range strings.Lines(text) {
		read += len(line)
		isFence := strings.TrimRight(line, " \t\r\n") == "---"
		switch {
		case opened && isFence:
			return lines.String(), text[read:], nil
		case opened:
			lines.WriteString(line)
		case isFence || strings.TrimSpace(line) == "":
			opened = isFence
			lines.WriteByte('\n')
		default:
			return "", "", errNoFence
		}
	}
	if !opened {
		return "", "", errNoFence
	}
	return "", "", errors.New("the settings never end; put a line of --- between them and the persona")
}

var (
	errNoFence = errors.New("an agent file starts with a line of ---, then settings like `name: ada`, then another ---")
	errNoName  = errors.New("the agent has no name; add a line like `name: ada`")
)

func (f *agentFile) add(key, origin string, node ast.Node, decoded any) (err error) {
	field := value{origin: origin}
	switch {
	case refusedKeys[key] != nil:
		return refusedKeys[key]
	case !slices.Contains(knownKeys, key):
		return f.addMeta(key, node, decoded)
	case decoded == nil:
		return nil
	case key == optionsKey:
		f.launchOptions, err = launchOptions(decoded)
		return err
	case slices.Contains(listKeys, key):
		field.text, err = listText(node, decoded)
	default:
		field.text, err = scalarText(node, decoded)
	}
	f.fields[key] = field
	return err
}

func (f *agentFile) addMeta(key string, node ast.Node, decoded any) error {
	if meant, found := misspelledKey(key); found {
		return fmt.Errorf("unknown key; did you mean %s?", meant)
	}
	text, err := scalarText(node, decoded)
	if err != nil {
		return fmt.Errorf("unknown key; only %s and %s take more than one value", strings.Join(listKeys, ", "), optionsKey)
	}
	// The connector states these two itself.
	if decoded != nil && key != "connector" && key != "host" {
		f.meta[key] = text
	}
	return nil
}

// scalarText keeps a number as it was written: the name 007 is not 7.
func scalarText(node ast.Node, decoded any) (string, error) {
	switch decoded := decoded.(type) {
	case string:
		return decoded, nil
	case []any, yaml.MapSlice:
		return "", errors.New("expected one value here; put it in quotes if it is text")
	}
	if _, written := node.(ast.ScalarNode); written {
		return node.GetToken().Value, nil
	}
	return fmt.Sprint(decoded), nil
}

// listText also takes a single value, which is then a list with commas, as in a variable.
func listText(node ast.Node, decoded any) (string, error) {
	if node.GetToken().Value == ">" && decoded == "" {
		return "", errors.New(`to YAML a bare > is empty text; for every channel write [">"]`)
	}
	items, isList := decoded.([]any)
	if !isList {
		items = []any{decoded}
	}
	sequence, _ := node.(*ast.SequenceNode)
	texts := make([]string, 0, len(items))
	for i, item := range items {
		if sequence != nil {
			node = sequence.Values[i]
		}
		text, err := scalarText(node, item)
		if err != nil || item == nil {
			return "", errors.New(`expected a list of words here, like [general, "team.>"]`)
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ","), nil
}
