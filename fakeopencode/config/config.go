// Package config loads OpenCode's configuration the way each line does: the same files, in the
// same order, with the same treatment of the other line's keys and of malformed documents.
// Unlike the real server it never writes to any of them.
package config

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
)

// Source says where the configuration of one directory comes from.
type Source struct {
	Line      int // 1 or 2
	Directory string
	// Env is the server's environment, as KEY=value.
	Env []string
	// Files also reads the global and project files. Without it only what Env names is read.
	Files bool
	// Patches are laid over the global files, in order, as PATCH /global/config does on 1.x.
	Patches []json.RawMessage
}

// Config is the configuration of one directory.
type Config struct {
	// JSON is the answer of the line's config route: the merged object on 1.x,
	// the list of directories and documents on 2.x.
	JSON json.RawMessage

	Model        ModelRef // zero when unset
	SmallModel   ModelRef
	DefaultAgent string
	Permissions  []Rule     // the last match wins
	Providers    []Provider // the enabled ones
	Agents       []Agent
	Commands     []Command
	Plugins      []Plugin // in loading order

	// Folders are the configuration folders that apply, such as ~/.config/opencode and .opencode.
	Folders []string
	// Ignored holds the malformed documents that 2.x passes over in silence.
	Ignored []error
}

// ModelRef names a model.
type ModelRef struct {
	Provider, ID, Variant string
}

// DefaultVariant is the variant of a model for which none was chosen.
const DefaultVariant = "default"

// WithVariant is the model as a session stores it: with a variant, if only the default.
func (m ModelRef) WithVariant() ModelRef {
	if m != (ModelRef{}) {
		m.Variant = cmp.Or(m.Variant, DefaultVariant)
	}
	return m
}

// Rule is a permission rule. Action is the line's own name: bash on 1.x, shell on 2.x.
type Rule struct {
	Action, Resource, Effect string
}

// Provider is a configured provider.
type Provider struct {
	ID     string
	Models []Model
	JSON   json.RawMessage // its merged entry, in the line's own shape
}

// Model is a configured model.
type Model struct {
	ID   string
	JSON json.RawMessage // its merged entry, in the line's own shape
}

// Agent is a configured agent, or a change to a built-in one. Unset fields are zero.
type Agent struct {
	Name, Description, Mode, Prompt string
	Model                           ModelRef
	Hidden, Disabled                bool
	Permissions                     []Rule
	JSON                            json.RawMessage // its merged entry, in the line's own shape
}

// Command is a configured slash command.
type Command struct {
	Name, Template, Description, Agent string
	Model                              ModelRef
	Subtask                            bool
}

// Plugin is one entry of the plugin list.
type Plugin struct {
	// Spec is the entry as the line's loader gets it: on 1.x a path or file URL, on 2.x an absolute
	// path or a removal such as "-id", and on both a package name.
	Spec    string
	Options json.RawMessage // nil when there are none
	// Discovered is set for a plugin that was found in a plugin folder, not named in a document.
	Discovered bool
}

// Load reads the configuration. On 1.x a malformed document is an *Error; 2.x never fails.
func Load(source Source) (*Config, error) {
	if source.Line == 1 {
		return source.loadV1()
	}
	return source.loadV2(), nil
}

// Edited is a 1.x configuration after the plugins' config hooks have turned its JSON into data.
func (c *Config) Edited(data json.RawMessage) (*Config, error) {
	merged, err := parse("config hook", string(data))
	if err != nil {
		return nil, err
	}
	edited := viewV1(merged)
	edited.Plugins, edited.Folders = c.Plugins, c.Folders
	return edited, nil
}

// Getenv is the last value that Env gives to name.
func (s Source) Getenv(name string) string {
	value := ""
	for _, entry := range s.Env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

func (s Source) enabled(name string) bool {
	value := strings.ToLower(s.Getenv(name))
	return value == "1" || value == "true"
}

// globalFolder is ~/.config/opencode, or "" when there is none to read.
func (s Source) globalFolder() string {
	switch xdg, home := s.Getenv("XDG_CONFIG_HOME"), s.Getenv("HOME"); {
	case !s.Files:
		return ""
	case xdg != "":
		return filepath.Join(xdg, "opencode")
	case home != "":
		return filepath.Join(home, ".config", "opencode")
	}
	return ""
}

// ancestors lists the directory and those above it, nearest first, up to the first that stop accepts.
func (s Source) ancestors(stop func(dir string) bool) []string {
	if !s.Files || s.enabled("OPENCODE_DISABLE_PROJECT_CONFIG") {
		return nil
	}
	dirs := []string{s.Directory}
	for dir := s.Directory; !stop(dir) && filepath.Dir(dir) != dir; {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// modelRef reads "provider/model#variant" or {providerID, model, variant}.
func modelRef(value any) ModelRef {
	if fields, ok := value.(*object); ok {
		return ModelRef{fields.text("providerID"), fields.text("model"), fields.text("variant")}
	}
	text, _ := value.(string)
	text, variant, _ := strings.Cut(text, "#")
	provider, id, _ := strings.Cut(text, "/")
	return ModelRef{provider, id, variant}
}

// Login is the user and password that the environment gives both the server and its clients.
func (s Source) Login() (user, password string) {
	if s.Line == 1 {
		return cmp.Or(s.Getenv("OPENCODE_SERVER_USERNAME"), "opencode"), s.Getenv("OPENCODE_SERVER_PASSWORD")
	}
	return "opencode", cmp.Or(s.Getenv("OPENCODE_PASSWORD"), s.Getenv("OPENCODE_SERVER_PASSWORD"))
}
