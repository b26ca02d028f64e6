package v1

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

const outside = "external_directory"

// rules gives one effect to everything under each of the permissions.
func rules(effect string, permissions ...string) []config.Rule {
	return api.List(permissions, func(name string) config.Rule { return config.Rule{Action: name, Resource: "*", Effect: effect} })
}

// narrowRules gives one effect to some patterns of a permission.
func narrowRules(effect, permission string, patterns ...string) []config.Rule {
	return api.List(patterns, func(pattern string) config.Rule {
		return config.Rule{Action: permission, Resource: pattern, Effect: effect}
	})
}

// ownFolder is one of OpenCode's folders, by its XDG variable or else under HOME.
func (d *Dialect) ownFolder(variable, underHome string) string {
	return filepath.Join(cmp.Or(d.Source.Getenv(variable), filepath.Join(d.Source.Getenv("HOME"), underHome)), "opencode")
}

func (d *Dialect) dataFolder() string { return d.ownFolder("XDG_DATA_HOME", ".local/share") }

// builtinAgents returns OpenCode's own agents, and the rules that every agent starts
// from. Their descriptions and prompts are the fake's.
func (d *Dialect) builtinAgents() (agents []config.Agent, defaults []config.Rule) {
	const allow, ask, deny = engine.Allow, engine.Ask, engine.Deny
	data := d.dataFolder()
	folders := slices.Concat(rules(ask, outside),
		narrowRules(allow, outside, data+"/tool-output/*", cmp.Or(d.Source.Getenv("TMPDIR"), "/tmp")+"/opencode/*"))
	defaults = slices.Concat(rules(allow, "*"), rules(ask, "doom_loop"), folders, rules(deny, "question", "plan_enter", "plan_exit"),
		rules(allow, "read"), narrowRules(ask, "read", "*.env", "*.env.*"), narrowRules(allow, "read", "*.env.example"))
	with := func(more ...[]config.Rule) []config.Rule { return slices.Concat(defaults, slices.Concat(more...)) }
	toolless := with(rules(deny, "*"))
	return []config.Agent{
		{Name: "build", Mode: "primary", Description: "Does the work.", Permissions: with(rules(allow, "question", "plan_enter"))},
		{Name: "plan", Mode: "primary", Description: "Plans, and edits nothing.", Permissions: with(
			rules(allow, "question", "plan_exit"), narrowRules(deny, "task", "general"), narrowRules(allow, outside, data+"/plans/*"),
			rules(deny, "edit"), narrowRules(allow, "edit", ".opencode/plans/*.md", strings.TrimPrefix(data, globalWorktree)+"/plans/*.md"))},
		{Name: "general", Mode: "subagent", Description: "Takes on any task.", Permissions: with(rules(deny, "todowrite"))},
		{Name: "explore", Mode: "subagent", Description: "Searches the code.", Prompt: "You search code.", Permissions: with(
			rules(deny, "*"), rules(allow, "grep", "glob", "list", "bash", "webfetch", "websearch", "read"), folders)},
		{Name: compactionAgent, Mode: "primary", Hidden: true, Prompt: "You sum up a conversation.", Permissions: toolless},
		{Name: "title", Mode: "primary", Hidden: true, Prompt: "You name a conversation.", Permissions: toolless},
		{Name: "summary", Mode: "primary", Hidden: true, Prompt: "You sum up what changed.", Permissions: toolless},
	}, defaults
}

// listedAgents puts the default agent first, and the others by name.
func listedAgents(in *engine.Instance) []config.Agent {
	first := cmp.Or(in.Config.DefaultAgent, "build")
	key := func(agent config.Agent) string {
		if agent.Name == first {
			return ""
		}
		return agent.Name
	}
	return slices.SortedFunc(slices.Values(in.Agents), func(a, b config.Agent) int { return strings.Compare(key(a), key(b)) })
}

// findAgent returns the agent of that name, or the default one for none.
func (d *Dialect) findAgent(in *engine.Instance, s *engine.Session, name string) (*config.Agent, error) {
	if agent := in.FindAgent(cmp.Or(name, in.DefaultAgent())); agent != nil {
		return agent, nil
	}
	visible := slices.DeleteFunc(listedAgents(in), func(agent config.Agent) bool { return agent.Hidden })
	return nil, d.unknownName(s, "Agent", name, api.List(visible, func(agent config.Agent) string { return agent.Name }))
}

func (d *Dialect) unknownName(s *engine.Session, kind, name string, known []string) error {
	return d.refuse(s, fmt.Sprintf("%s not found: %q. Available %ss: %s", kind, name, strings.ToLower(kind), strings.Join(known, ", ")))
}

// errRefused is behind an error that the session's subscribers have been told of.
var errRefused = errors.New("refused")

func (d *Dialect) refuse(s *engine.Session, message string) error {
	d.emitError(s, unknownError(message))
	return fmt.Errorf("%w: %s", errRefused, message)
}

// A nullable is a value that, while it is zero, is null if shown and absent if not.
type nullable[T comparable] struct {
	value T
	shown bool
}

func (n nullable[T]) IsZero() bool { return !n.shown && n.value == *new(T) }

func (n nullable[T]) MarshalJSON() ([]byte, error) {
	if n.value == *new(T) {
		return []byte("null"), nil
	}
	return api.JSON(n.value), nil
}

// agentEntry is what only this line reads from an agent's configuration.
type agentEntry struct {
	Variant, Color string
	Temperature    *float64
	TopP           *float64 `json:"top_p"`
	Steps          int
	Options        shape.Object
}

type agentInfo struct {
	Name       string       `json:"name"`
	Mode       string       `json:"mode"`
	Native     bool         `json:"native"`
	Permission []wireRule   `json:"permission"`
	Model      *modelChoice `json:"model,omitempty"`
	Options    shape.Object `json:"options"`
	// What a configured agent leaves out is null, and absent from any other.
	Description nullable[string]   `json:"description,omitzero"`
	Hidden      nullable[bool]     `json:"hidden,omitzero"`
	Prompt      nullable[string]   `json:"prompt,omitzero"`
	Variant     nullable[string]   `json:"variant,omitzero"`
	Color       nullable[string]   `json:"color,omitzero"`
	Temperature nullable[*float64] `json:"temperature,omitzero"`
	TopP        nullable[*float64] `json:"topP,omitzero"`
	Steps       nullable[int]      `json:"steps,omitzero"`
}

func (d *Dialect) listAgents(_ *api.Call, in *engine.Instance) (any, error) {
	toolOutput := narrowRules(engine.Allow, outside, d.dataFolder()+"/tool-output/*")
	return api.List(listedAgents(in), func(agent config.Agent) agentInfo {
		entry, configured := restate[agentEntry](agent.JSON), agent.JSON != nil
		if entry.Options == nil {
			entry.Options = shape.Object{}
		}
		if agent.Name == "title" {
			entry.Temperature = cmp.Or(entry.Temperature, new(0.5))
		}
		return agentInfo{
			Name: agent.Name, Mode: agent.Mode, Model: choiceOf(agent.Model), Options: entry.Options,
			Native:      slices.ContainsFunc(in.Builtin, func(own config.Agent) bool { return own.Name == agent.Name }),
			Permission:  toWire(slices.Concat(agent.Permissions, toolOutput)),
			Description: nullable[string]{agent.Description, configured}, Hidden: nullable[bool]{agent.Hidden, configured},
			Prompt: nullable[string]{agent.Prompt, configured}, Variant: nullable[string]{entry.Variant, configured},
			Color: nullable[string]{entry.Color, configured}, Steps: nullable[int]{entry.Steps, configured},
			Temperature: nullable[*float64]{entry.Temperature, configured}, TopP: nullable[*float64]{entry.TopP, configured},
		}
	}), nil
}
