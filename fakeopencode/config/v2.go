package config

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// listing gathers what 2.x finds, in order. It lists the documents one by one, and merges them only to use them.
type listing struct {
	Source
	entries    []any
	merged     *object
	discovered []Plugin
	configured []Plugin
	folders    []string
	ignored    []error
}

func (s Source) loadV2() *Config {
	l := &listing{Source: s, entries: []any{}, merged: newObject()}
	if global := cmp.Or(s.Getenv("OPENCODE_CONFIG_DIR"), s.globalFolder()); global != "" {
		l.addFolder(global)
	}
	l.addFiles(s.Getenv("OPENCODE_CONFIG"))
	project := s.ancestors(func(string) bool { return false })
	slices.Reverse(project)
	for _, dir := range project {
		if !slices.Contains(l.folders, dir) {
			l.addFiles(documentsIn(dir)...)
		}
	}
	for _, dir := range project {
		if folder := filepath.Join(dir, ".opencode"); isDir(folder) && !slices.Contains(l.folders, folder) {
			l.addFolder(folder)
		}
	}
	inline, err := s.inline()
	l.add(newObject("type", "document"), s.Directory, inline, err)

	config := viewV2(l.merged)
	config.JSON, config.Folders, config.Ignored = encode(l.entries), l.folders, l.ignored
	config.Plugins = append(l.discovered, l.configured...)
	return config
}

func (l *listing) addFolder(folder string) {
	l.addFiles(documentsIn(folder)...)
	l.entries = append(l.entries, newObject("type", "directory", "path", folder))
	l.folders = append(l.folders, folder)
	l.use(upgrade(markdown(folder)))
	for _, path := range discover(folder, true) {
		l.discovered = append(l.discovered, Plugin{Spec: path, Discovered: true})
	}
}

func (l *listing) addFiles(paths ...string) {
	for _, path := range paths {
		document, err := l.read(path)
		l.add(newObject("type", "document", "path", path), filepath.Dir(path), document, err)
	}
}

// add lists a document under entry. Its plugin paths are relative to dir.
func (l *listing) add(entry *object, dir string, document *object, err error) {
	if err != nil {
		l.ignored = append(l.ignored, err)
	}
	if document == nil {
		return
	}
	info := upgrade(document)
	entry.set("info", info)
	l.entries = append(l.entries, entry)
	l.use(info)
	for _, plugin := range plugins(info.list("plugins")) {
		if target, err := url.Parse(plugin.Spec); err == nil && target.Scheme == "file" {
			plugin.Spec = target.Path
		} else if strings.HasPrefix(plugin.Spec, "./") || strings.HasPrefix(plugin.Spec, "../") {
			plugin.Spec = Resolve(dir, plugin.Spec)
		}
		l.configured = append(l.configured, plugin)
	}
}

// use merges a document in. Rules add up, and a model is replaced whole.
func (l *listing) use(info *object) {
	mergeEntry := func(into, from *object) {
		into.merge(from.without("permissions", "policies", "model", "agents"))
		into.copyAs(from, "model", "model")
		into.add("permissions", from.list("permissions")...)
		into.add("policies", from.list("policies")...)
	}
	mergeEntry(l.merged, info)
	for name, agent := range info.child("agents").children() {
		mergeEntry(l.merged.ensure("agents").ensure(name), agent)
	}
}
