package v2

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// wholly gives each of the actions one effect for every resource.
func wholly(effect string, actions ...string) []config.Rule {
	return api.List(actions, func(action string) config.Rule { return config.Rule{Action: action, Resource: "*", Effect: effect} })
}

// builtinAgents gives a location OpenCode's own agents, with their rules but not their prose.
func (d *Dialect) builtinAgents(in *engine.Instance) {
	secrets := []config.Rule{
		{Action: "read", Resource: "*.env", Effect: engine.Ask},
		{Action: "read", Resource: "*.env.*", Effect: engine.Ask},
		{Action: "read", Resource: "*.env.example", Effect: engine.Allow},
	}
	with := func(rules ...[]config.Rule) []config.Rule {
		return slices.Concat(wholly(engine.Allow, "*"), secrets, slices.Concat(rules...))
	}
	asks, nothing := wholly(engine.Allow, "question"), wholly(engine.Deny, "*")
	plans := []config.Rule{{Action: "edit", Resource: filepath.Join(d.Source.Getenv("HOME"), ".opencode", "plan", "*"), Effect: engine.Allow}}
	in.Blank = config.Agent{Mode: "primary", Permissions: with()}
	in.LastRules = append(wholly(engine.Deny, "browser"), config.Rule{Action: "skill", Resource: "browser", Effect: engine.Deny})
	in.Builtin = []config.Agent{
		{Name: "build", Mode: "primary", Description: "Does the work.", Permissions: with(asks)},
		{Name: "general", Mode: "subagent", Description: "Takes on a subtask.", Permissions: with(wholly(engine.Deny, "question", "subagent"))},
		{Name: "explore", Mode: "subagent", Description: "Searches the code.", Prompt: "You search the code.", Permissions: with(
			nothing, wholly(engine.Allow, "shell", "grep", "glob", "webfetch", "websearch", "read"), secrets,
			wholly(engine.Deny, "subagent"), wholly(engine.Allow, "external_directory"))},
		{Name: "compaction", Mode: "primary", Hidden: true, Permissions: with()},
		{Name: "title", Mode: "primary", Hidden: true, Prompt: "You name a session.", Permissions: with(nothing)},
		{Name: "summary", Mode: "primary", Hidden: true, Prompt: "You sum a session up.", Permissions: with(nothing)},
		{Name: "plan", Mode: "primary", Description: "Plans, and changes no files.", Permissions: with(asks, wholly(engine.Deny, "edit"), plans)},
	}
}

type agentInfo struct {
	ID          string        `json:"id"`
	Name        string        `json:"name"`
	Model       *api.ModelRef `json:"model,omitempty"`
	System      string        `json:"system,omitempty"`
	Description string        `json:"description,omitempty"`
	Mode        string        `json:"mode"`
	Hidden      bool          `json:"hidden"`
	Permissions []rule        `json:"permissions"`
	agentOptions
}

// agentOptions are listed as they are configured, and have no effect on the fake.
type agentOptions struct {
	Request map[string]shape.Object `json:"request"`
	Color   string                  `json:"color,omitempty"`
	Steps   int                     `json:"steps,omitempty"`
}

func describeAgent(in *engine.Instance, agent config.Agent) agentInfo {
	info := agentInfo{
		agent.Name, agent.Name, api.RefOf(agent.Model), agent.Prompt, agent.Description, agent.Mode, agent.Hidden, rulesOf(agent.Permissions),
		agentOptions{Request: map[string]shape.Object{"settings": {}, "headers": {}, "body": {}}},
	}
	_ = json.Unmarshal(agent.JSON, &info.agentOptions) // A built-in agent has no entry.
	if at := slices.IndexFunc(in.Builtin, func(builtin config.Agent) bool { return builtin.Name == agent.Name }); at >= 0 && agent.Name != "" {
		info.Name = strings.ToUpper(agent.Name[:1]) + agent.Name[1:]
		_ = json.Unmarshal(in.Builtin[at].JSON, &struct{ Name *string }{&info.Name}) // A plugin may have named it.
	}
	return info
}

// listAgents has the default agent first.
func (d *Dialect) listAgents(_ *api.Call, in *engine.Instance) (any, error) {
	list := api.List(in.Agents, func(agent config.Agent) agentInfo { return describeAgent(in, agent) })
	if at := slices.IndexFunc(list, func(info agentInfo) bool { return info.ID == in.DefaultAgent() }); at > 0 {
		list = slices.Concat(list[at:at+1], list[:at], list[at+1:])
	}
	return list, nil
}

func (d *Dialect) getAgent(call *api.Call, in *engine.Instance) (any, error) {
	id := call.Vars["agentID"]
	if agent := in.FindAgent(id); agent != nil {
		return describeAgent(in, *agent), nil
	}
	return nil, notFound("Agent", "Agent not found: "+id, "agentID", id)
}
