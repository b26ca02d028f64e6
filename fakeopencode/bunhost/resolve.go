package bunhost

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// manifest is what the loaders read from a package.json.
type manifest struct {
	Name    string          `json:"name"`
	Main    string          `json:"main"`
	Exports json.RawMessage `json:"exports"`
}

// readManifest is nil for a folder without a package.json that parses.
func readManifest(dir string) *manifest {
	var m manifest
	data, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil || json.Unmarshal(data, &m) != nil {
		return nil
	}
	return &m
}

// export is the file that the manifest exports under a subpath such as "." or "./server".
func (m *manifest) export(subpath string) string {
	var subpaths map[string]json.RawMessage
	if json.Unmarshal(m.Exports, &subpaths) == nil && subpaths[subpath] != nil {
		return chooseCondition(subpaths[subpath])
	}
	if subpath == "." {
		return chooseCondition(m.Exports)
	}
	return ""
}

func chooseCondition(target json.RawMessage) string {
	var file string
	var conditions map[string]json.RawMessage
	if json.Unmarshal(target, &file) == nil || json.Unmarshal(target, &conditions) != nil {
		return file
	}
	for _, condition := range []string{"bun", "import", "node", "default"} {
		if file := chooseCondition(conditions[condition]); file != "" {
			return file
		}
	}
	return ""
}

// localPath is the file or folder that a spec names, with relative ones taken from dir.
func localPath(spec, dir string) string {
	if target, err := url.Parse(spec); err == nil && target.Scheme == "file" {
		return target.Path
	}
	if filepath.IsAbs(spec) {
		return spec
	}
	return filepath.Join(dir, spec)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// script is the script of that name in dir, whatever its extension, or "".
func script(dir, name string) string {
	for _, extension := range []string{".ts", ".tsx", ".js", ".mjs", ".cjs"} {
		if path := filepath.Join(dir, name+extension); isFile(path) {
			return path
		}
	}
	return ""
}

// entryV1 is what 1.x imports for a file or a folder. A package.json decides even beside a file.
func entryV1(path string) (string, error) {
	dir := path
	if !isDir(path) {
		dir = filepath.Dir(path)
	}
	m := readManifest(dir)
	if m != nil {
		for _, file := range []string{m.export("./server"), strings.TrimSpace(m.Main)} {
			if file != "" {
				return filepath.Join(dir, file), nil
			}
		}
	}
	if dir != path {
		return path, nil
	}
	if index := script(dir, "index"); index != "" || m != nil {
		return index, nil
	}
	return "", worded("Plugin directory " + dir + " is missing package.json or index file")
}

// entryV2 is what 2.x imports for a folder, or "". Only an installed package's main counts.
func entryV2(dir string, installed bool) string {
	m := readManifest(dir)
	var files []string
	switch {
	case m != nil && m.Name != "" && m.Exports != nil:
		files = []string{m.export("./server"), m.export(".")}
	case script(dir, "server") != "":
		return script(dir, "server")
	case m != nil && installed:
		files = []string{m.Main}
	}
	for _, file := range files {
		if file != "" {
			return filepath.Join(dir, file)
		}
	}
	return script(dir, "index")
}
