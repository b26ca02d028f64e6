package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/seatcheck/seatcheck/internal/yamlfile"
)

// markdown gathers the commands, agents and modes that a folder holds as Markdown files,
// as one document with 1.x keys.
func markdown(folder string) *object {
	document := newObject()
	for _, kind := range []struct{ key, body string }{{"command", "template"}, {"agent", "prompt"}, {"mode", "prompt"}} {
		for _, name := range []string{kind.key, kind.key + "s"} {
			root := filepath.Join(folder, name)
			// Like the real server, pass over what cannot be read.
			_ = fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, _ error) error {
				if id, ok := strings.CutSuffix(path, ".md"); ok {
					if fields := readMarkdown(filepath.Join(root, path), kind.body); fields != nil {
						document.ensure(kind.key).set(id, fields)
					}
				}
				return nil
			})
		}
	}
	return document
}

// readMarkdown is a file's front matter, with the text below it under bodyKey; nil if it is malformed.
func readMarkdown(path, bodyKey string) *object {
	body, err := yamlfile.Text(path)
	if err != nil {
		return nil
	}
	fields := newObject()
	if rest, ok := strings.CutPrefix(body, "---"); ok {
		var head string
		head, body, _ = strings.Cut(rest, "\n---")
		if fields = frontMatter(path, head); fields == nil {
			return nil
		}
	}
	fields.set(bodyKey, strings.TrimSpace(body))
	return fields
}

func frontMatter(path, head string) *object {
	file, err := yamlfile.Parse(path, []byte(quoteColons(head)))
	if errors.Is(err, yamlfile.ErrEmpty) {
		return newObject()
	}
	var value any
	if err != nil || file.Decode(&value, yaml.UseOrderedMap()) != nil {
		return nil
	}
	fields, _ := fromYAML(value).(*object)
	return fields
}

// quoteColons accepts what OpenCode accepts although YAML does not: "description: Use when: ...".
func quoteColons(head string) string {
	lines := strings.Split(head, "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ": ")
		if strings.Contains(value, ": ") && !strings.ContainsAny(key, " #") && !strings.ContainsAny(value[:1], `"'{[`) {
			lines[i] = fmt.Sprintf("%s: %s", key, encode(strings.TrimSpace(value)))
		}
	}
	return strings.Join(lines, "\n")
}

func fromYAML(value any) any {
	switch value := value.(type) {
	case yaml.MapSlice:
		members := newObject()
		for _, member := range value {
			members.set(fmt.Sprint(member.Key), fromYAML(member.Value))
		}
		return members
	case []any:
		for i, item := range value {
			value[i] = fromYAML(item)
		}
	case int64, uint64, float64:
		return json.Number(fmt.Sprint(value))
	}
	return value
}

// discover lists the scripts in a folder's plugin folders and, if asked, the directories there.
func discover(folder string, directories bool) []string {
	var paths []string
	for _, name := range []string{"plugin", "plugins"} {
		entries, _ := os.ReadDir(filepath.Join(folder, name)) // most folders have neither
		for _, entry := range entries {
			path := filepath.Join(folder, name, entry.Name())
			script := filepath.Ext(path) == ".js" || filepath.Ext(path) == ".ts"
			if dir := isDir(path); dir && directories || !dir && script {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
