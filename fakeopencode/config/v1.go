package config

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// loadV1 merges every document into one.
func (s Source) loadV1() (*Config, error) {
	merged := newObject("command", newObject(), "plugin", []any{}, "mode", newObject(), "agent", newObject())
	if global, err := s.Global(); err == nil { // a malformed global file counts as empty
		document, _ := parse("global", string(global))
		layer(merged, document)
	}
	project := s.ancestors(func(dir string) bool { return exists(filepath.Join(dir, ".git")) })
	paths := []string{s.Getenv("OPENCODE_CONFIG")}
	for _, dir := range slices.Backward(project) {
		paths = append(paths, documentsIn(dir)...)
	}
	if err := s.layerFiles(merged, paths); err != nil {
		return nil, err
	}
	folders := s.foldersV1(project)
	for _, folder := range folders {
		if err := s.layerFolder(merged, folder); err != nil {
			return nil, err
		}
	}
	inline, err := s.inline()
	if err == nil {
		inline, err = acceptV1(inlineName, inline)
	}
	if err != nil {
		return nil, err
	}
	layer(merged, inline)
	s.finishV1(merged)
	config := viewV1(merged)
	config.Folders, config.Plugins = folders, plugins(merged.list("plugin"))
	return config, nil
}

// Global is the 1.x configuration of the global files and Patches alone.
func (s Source) Global() (json.RawMessage, error) {
	global := newObject()
	if folder := s.globalFolder(); folder != "" {
		for _, path := range append([]string{filepath.Join(folder, "config.json")}, documentsIn(folder)...) {
			document, err := s.readV1(path)
			if err != nil {
				return nil, err
			}
			global.merge(document)
		}
	}
	for _, patch := range s.Patches {
		document, err := parse("patch", string(patch))
		if err == nil {
			document, err = acceptV1("patch", document)
		}
		if err != nil {
			return nil, err
		}
		global.merge(document)
	}
	return encode(global), nil
}

func (s Source) foldersV1(project []string) []string {
	if home := s.Getenv("HOME"); s.Files && home != "" && !slices.Contains(project, home) {
		project = append(slices.Clip(project), home)
	}
	folders := []string{s.globalFolder()}
	for _, dir := range project {
		if folder := filepath.Join(dir, ".opencode"); isDir(folder) {
			folders = append(folders, folder)
		}
	}
	folders = append(folders, s.Getenv("OPENCODE_CONFIG_DIR"))
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
}

func (s Source) layerFiles(merged *object, paths []string) error {
	for _, path := range paths {
		document, err := s.readV1(path)
		if err != nil {
			return err
		}
		layer(merged, document)
	}
	return nil
}

func (s Source) layerFolder(merged *object, folder string) error {
	if folder != s.globalFolder() {
		if err := s.layerFiles(merged, documentsIn(folder)); err != nil {
			return err
		}
	}
	found, err := acceptV1(folder, markdown(folder))
	if err != nil {
		return err
	}
	for name, agent := range found.child("agent").children() {
		agent.set("name", name)
	}
	for _, path := range discover(folder, false) {
		found.add("plugin", fileURL(path))
	}
	layer(merged, found)
	return nil
}

// readV1 reads one file, whose plugin paths are relative to it.
func (s Source) readV1(path string) (*object, error) {
	document, err := s.read(path)
	if document == nil {
		return nil, err
	}
	if document, err = acceptV1(path, document); err != nil {
		return nil, err
	}
	entries := document.list("plugin")
	for i, entry := range entries {
		if pair, ok := entry.([]any); ok && len(pair) > 0 {
			pair[0] = pluginURL(filepath.Dir(path), pair[0])
		} else {
			entries[i] = pluginURL(filepath.Dir(path), entry)
		}
	}
	return newObject("$schema", schemaURL).merge(document), nil
}

// pluginURL turns a plugin's path into a file URL, and leaves any other entry as it is.
func pluginURL(dir string, entry any) any {
	if spec, _ := entry.(string); strings.HasPrefix(spec, ".") || filepath.IsAbs(spec) {
		return fileURL(Resolve(dir, spec))
	}
	return entry
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// acceptV1 checks a document, and brings it into the form in which 1.x keeps it.
func acceptV1(name string, document *object) (*object, error) {
	if document.has("permissions") {
		return nil, invalid(name, Issue{
			[]string{"permissions"},
			`V2 permissions are not supported by OpenCode V1. Use V1 "permission" rules or run opencode2.`,
		})
	}
	document = downgrade(document).filter(func(key string) bool { return keysV1[key] != nil })
	if issues := misfits(document); len(issues) > 0 {
		return nil, invalid(name, issues...)
	}
	if document.has("permission") {
		document.set("permission", permissionObject(document.get("permission")))
	}
	for _, key := range []string{"agent", "mode"} {
		for _, agent := range document.child(key).children() {
			agent.ensure("options").merge(unknownAgentKeys(agent))
			agent.set("permission", withTools(agent))
		}
	}
	return document, nil
}

func unknownAgentKeys(agent *object) *object {
	return agent.filter(func(key string) bool { return agentKeys[key] == nil })
}

// layer lays a document over the merged ones. Instructions and plugins add up.
func layer(merged, document *object) {
	merged.merge(document.without("instructions", "plugin"))
	var instructions []any
	listed := map[any]bool{}
	for _, instruction := range slices.Concat(merged.list("instructions"), document.list("instructions")) {
		if is[string](instruction) && !listed[instruction] {
			instructions, listed[instruction] = append(instructions, instruction), true
		}
	}
	if len(instructions) > 0 {
		merged.set("instructions", instructions)
	}
	// Of two entries for one plugin, the later stays.
	var kept []any
	seen := map[string]bool{}
	for _, entry := range slices.Backward(slices.Concat(merged.list("plugin"), document.list("plugin"))) {
		if name := PackageName(plugin(entry).Spec); !seen[name] {
			kept, seen[name] = append(kept, entry), true
		}
	}
	slices.Reverse(kept)
	merged.set("plugin", kept)
}

// PackageName is a plugin's spec without its version. A path stays as it is.
func PackageName(spec string) string {
	if at := strings.LastIndexByte(spec, '@'); at > 0 && !IsPath(spec) {
		return spec[:at]
	}
	return spec
}

// IsPath tells a plugin on disk from a package.
func IsPath(spec string) bool {
	return strings.HasPrefix(spec, ".") || strings.HasPrefix(spec, "file://") || filepath.IsAbs(spec)
}

func (s Source) finishV1(merged *object) {
	for name, mode := range merged.child("mode").children() {
		merged.child("agent").ensure(name).merge(mode).set("mode", "primary")
	}
	if extra, err := parse("OPENCODE_PERMISSION", s.Getenv("OPENCODE_PERMISSION")); err == nil {
		merged.ensure("permission").merge(extra)
	}
	if merged.has("tools") {
		merged.set("permission", withTools(merged))
	}
	merged.set("username", cmp.Or(merged.text("username"), s.Getenv("USER"), s.Getenv("USERNAME"), "unknown"))
	if merged.flag("autoshare") && !merged.has("share") {
		merged.set("share", "auto")
	}
}

// permissionObject spells out the short form, a bare effect.
func permissionObject(value any) *object {
	if effect, ok := value.(string); ok {
		return newObject("*", effect)
	}
	permission, _ := value.(*object)
	return permission
}

// withTools is the permission of a document or an agent, over what its older tools switches say.
func withTools(owner *object) *object {
	return toolPermission(owner).merge(permissionObject(owner.get("permission")))
}

func toolPermission(owner *object) *object {
	permission := newObject()
	for tool, on := range owner.child("tools").all() {
		if tool == "write" || tool == "patch" {
			tool = "edit"
		}
		permission.set(tool, "deny")
		if on == true {
			permission.set(tool, "allow")
		}
	}
	return permission
}

// downgrade gives 1.x the 2.x settings that it understands. Its own keys win.
func downgrade(document *object) *object {
	lowered := newObject().copyAs(document, "snapshots", "snapshot", "media", "attachment")
	for name, agent := range document.child("agents").children() {
		if !document.child("agent").has(name) {
			entry := agent.only("description", "mode", "hidden", "color", "steps").
				copyAs(agent, "system", "prompt", "disabled", "disable").copyAs(agent.child("request"), "body", "options")
			lowered.ensure("agent").set(name, withModelText(entry, agent.get("model")))
		}
	}
	for name, command := range document.child("commands").children() {
		if !document.child("command").has(name) && command.has("template") {
			lowered.ensure("command").set(name, withModelText(command.without("model"), command.get("model")))
		}
	}
	return withModelText(lowered.merge(document), document.get("model"))
}

func withModelText(entry *object, model any) *object {
	if ref := modelRef(model); ref.ID != "" {
		entry.set("model", ref.Provider+"/"+ref.ID)
		if ref.Variant != "" {
			entry.set("variant", ref.Variant)
		}
	}
	return entry
}
