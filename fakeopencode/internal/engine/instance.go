package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// The model that a server has when its configuration names no provider.
const (
	FallbackProvider = "fake"
	FallbackModel    = "scripted"
)

const (
	// slowBootstrap is how long real 1.x stalls on a package install with no network.
	slowBootstrap = 70 * time.Second
	// stuckAfter is when a wait for a directory's plugins is worth a note.
	stuckAfter = 4 * time.Second
)

// An Instance is a loaded directory: a 1.x instance or a 2.x location.
type Instance struct {
	Directory string
	// ProjectID, Worktree, Builtin and Blank are set by the dialect's Describe.
	ProjectID, Worktree string
	// Scope, if set, takes the project's place as the reach of what the user allows for good.
	Scope string
	// Builtin holds the line's own agents, and Blank is what a new agent starts from.
	Builtin []config.Agent
	Blank   config.Agent
	// BuiltinDefault is the default agent if the configuration names none.
	BuiltinDefault string
	// HooksChanged, if Describe sets it, follows each hook that a plugin adds or removes.
	HooksChanged func(in *Instance, name string)
	// LastRules follow the configured rules of every agent.
	LastRules []config.Rule
	// BuiltinTools is set by Describe on a line that shows them to plugins.
	BuiltinTools []string
	// Config is empty if ConfigErr is set. Change it with Configure.
	Config    *config.Config
	ConfigErr error
	// Agents holds the built-in agents as configured, then the configured ones. Each
	// has all its permission rules.
	Agents  []config.Agent
	Plugins []*Plugin
	// Ctx ends when the instance has been disposed of.
	Ctx context.Context

	engine *Engine
	cancel context.CancelFunc
	ready  chan struct{}
	loaded bool
}

// Instances returns the directories that are loaded or loading, oldest first.
func (e *Engine) Instances() []*Instance { return slices.Clone(e.instances) }

// Instance returns a directory that is loaded or loading, or nil.
func (e *Engine) Instance(directory string) *Instance {
	for _, in := range e.instances {
		if in.Directory == directory {
			return in
		}
	}
	return nil
}

// Open returns a directory's instance. If there is none, it reads the configuration
// and starts to load the plugins. It does not wait.
func (e *Engine) Open(directory string) *Instance {
	if in := e.Instance(directory); in != nil {
		return in
	}
	in := &Instance{Directory: directory, engine: e, ready: make(chan struct{})}
	in.Ctx, in.cancel = context.WithCancel(e.Life())
	e.instances = append(e.instances, in)
	e.Dialect.Describe(in)

	source := e.Source
	source.Directory = directory
	loaded, err := config.Load(source)
	if in.ConfigErr = err; err != nil {
		loaded = &config.Config{}
	}
	for _, ignored := range loaded.Ignored {
		e.Note("ignoring a malformed configuration: %v", ignored)
	}
	in.Configure(loaded)
	e.Later(in.load)
	return in
}

// Configure sets the configuration, and the agents that follow from it.
func (in *Instance) Configure(c *config.Config) {
	if len(c.Providers) == 0 {
		empty := json.RawMessage("{}")
		c.Providers = []config.Provider{{ID: FallbackProvider, JSON: empty, Models: []config.Model{{ID: FallbackModel, JSON: empty}}}}
	}
	in.Config, in.Agents = c, slices.Clone(in.Builtin)
	for i := range in.Agents {
		in.Agents[i].Permissions = slices.Concat(in.Agents[i].Permissions, c.Permissions)
	}
	for _, configured := range c.Agents {
		if in.FindAgent(configured.Name) == nil {
			added := in.Blank
			added.Name, added.Permissions = configured.Name, slices.Concat(added.Permissions, c.Permissions)
			in.Agents = append(in.Agents, added)
		}
		change(in.FindAgent(configured.Name), configured)
	}
	for i := range in.Agents {
		in.Agents[i].Permissions = slices.Concat(in.Agents[i].Permissions, in.LastRules)
	}
	in.Agents = slices.DeleteFunc(in.Agents, func(agent config.Agent) bool { return agent.Disabled })
}

func change(agent *config.Agent, by config.Agent) {
	agent.Description = cmp.Or(by.Description, agent.Description)
	agent.Mode = cmp.Or(by.Mode, agent.Mode)
	agent.Prompt = cmp.Or(by.Prompt, agent.Prompt)
	agent.Model = cmp.Or(by.Model, agent.Model)
	agent.Hidden = agent.Hidden || by.Hidden
	agent.Disabled, agent.JSON = by.Disabled, by.JSON
	agent.Permissions = slices.Concat(agent.Permissions, by.Permissions)
}

func (in *Instance) load() {
	e, point := in.engine, control.Point{Stage: control.StageBoot, Name: in.Directory}
	e.Pass(in.Ctx, point)
	if slow := e.Strike(control.SlowBootstrap, point); slow != nil {
		e.Sleep(in.Ctx, cmp.Or(time.Duration(slow.Seconds*float64(time.Second)), slowBootstrap))
	}
	if in.ConfigErr == nil && in.Ctx.Err() == nil {
		in.loadPlugins()
		e.Dialect.Loaded(in)
	}
	in.loaded = true
	close(in.ready)
}

// Loaded tells whether every plugin's setup has returned.
func (in *Instance) Loaded() bool { return in.loaded }

// Await waits until the directory has loaded. A plugin that awaits such a waiter in
// its setup never returns, so a long wait is noted under the waiter's name.
func (in *Instance) Await(ctx context.Context, waiter string) bool {
	e := in.engine
	if !in.loaded {
		defer time.AfterFunc(stuckAfter, func() {
			e.Lock()
			defer e.Unlock()
			if last := len(in.Plugins) - 1; last >= 0 && !in.loaded {
				e.Note("%s is stuck: it waits for the plugin %s, whose setup has not returned", waiter, in.Plugins[last].Name())
			}
		}).Stop()
	}
	return e.Await(ctx, in.ready)
}

// Dispose unloads a directory and awaits its plugins' cleanups. The next Open loads
// it afresh.
func (in *Instance) Dispose(ctx context.Context) {
	e := in.engine
	e.instances = slices.DeleteFunc(e.instances, func(other *Instance) bool { return other == in })
	plugins := slices.Clone(in.Plugins)
	if e.Line == 2 {
		slices.Reverse(plugins)
	}
	for _, p := range plugins {
		p.Unload(ctx)
	}
	in.cancel()
}

// FindAgent returns the agent of that name, or nil.
func (in *Instance) FindAgent(name string) *config.Agent {
	for i := range in.Agents {
		if in.Agents[i].Name == name {
			return &in.Agents[i]
		}
	}
	return nil
}

// DefaultAgent is the agent of a session that has chosen none.
func (in *Instance) DefaultAgent() string {
	if name := cmp.Or(in.Config.DefaultAgent, in.BuiltinDefault); in.FindAgent(name) != nil {
		return name
	}
	for _, agent := range in.Agents {
		if agent.Mode != "subagent" && !agent.Hidden {
			return agent.Name
		}
	}
	return "build"
}

// FindModel returns the configured model, or nil.
func (in *Instance) FindModel(ref config.ModelRef) *config.Model {
	for _, provider := range in.Config.Providers {
		for i, model := range provider.Models {
			if provider.ID == ref.Provider && model.ID == ref.ID {
				return &provider.Models[i]
			}
		}
	}
	return nil
}

// DefaultModel is the model of a session that has chosen none.
func (in *Instance) DefaultModel() config.ModelRef {
	for _, provider := range in.Config.Providers {
		if len(provider.Models) > 0 {
			return cmp.Or(in.Config.Model, config.ModelRef{Provider: provider.ID, ID: provider.Models[0].ID})
		}
	}
	return in.Config.Model
}
