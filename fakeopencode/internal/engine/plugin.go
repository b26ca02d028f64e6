package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// A Plugin is one plugin in one directory, with what it has registered.
type Plugin struct {
	plugin.Info
	// Err is why the plugin failed to load, and Ref names that error in the log.
	Err error
	Ref string

	in       *Instance
	ctx      context.Context
	cancel   context.CancelFunc
	hooks    []*hook
	tools    []plugin.Tool
	commands []plugin.Command
	cleanups []func(context.Context)
	readers  []*reader
}

type hook struct {
	name string
	call plugin.Hook
}

// Name is what notes, gates and faults call the plugin.
func (p *Plugin) Name() string { return cmp.Or(p.ID, p.Path, p.Package) }

func (in *Instance) project() plugin.Project {
	e := in.engine
	return plugin.Project{
		Line: e.Line, Version: e.Version, ServerURL: e.URL, Env: e.Source.Env,
		ID: in.ProjectID, Directory: in.Directory, Worktree: in.Worktree, Tools: in.BuiltinTools,
		Note: func(text string) {
			e.Lock()
			defer e.Unlock()
			e.Note("%s", text)
		},
	}
}

func (in *Instance) loadPlugins() {
	e, project, config := in.engine, in.project(), in.Config
	var found []plugin.Plugin
	e.Unlocked(func() { found = e.Plugins(in.Ctx, project, config) })
	for _, source := range found {
		if in.Ctx.Err() == nil {
			in.setUp(source)
		}
	}
}

func (in *Instance) setUp(source plugin.Plugin) {
	e := in.engine
	p := &Plugin{Info: source.Info(), in: in}
	p.ctx, p.cancel = context.WithCancel(in.Ctx)
	in.Plugins = append(in.Plugins, p)
	if e.Strikes(control.WrongLineExport, control.Point{Name: p.Name()}) {
		p.Err = errors.New(wrongExport[e.Line])
	} else {
		_, err := director.Call(p.ctx, e.Director, func() (any, error) { return nil, source.Setup(p.ctx, host{p, source}) })
		if p.Info = source.Info(); p.Err != nil {
			return // It has failed itself meanwhile. To drop it now would cut its cleanups short.
		}
		p.Err = err
	}
	if p.Err == nil {
		return
	}
	failure := fmt.Errorf("the plugin %s failed to load: %w", p.Name(), p.Err)
	if errors.As(p.Err, new(*plugin.LoadError)) {
		p.Ref = e.Ref(failure)
	} else if p.ctx.Err() == nil {
		e.Note("%v", failure)
	}
	p.drop()
}

// wrongExport is what each line says of a plugin that was written for the other.
var wrongExport = map[int]string{
	1: "Plugin export is not a function",
	2: "Plugin must export a default definition with an id and an effect or setup function.",
}

// Unload awaits the plugin's cleanups and drops what it registered.
func (p *Plugin) Unload(ctx context.Context) {
	e, cleanups := p.in.engine, p.cleanups
	p.cleanups = nil
	if len(cleanups) > 0 && !e.Strikes(control.NoDispose, control.Point{Name: p.Name()}) {
		e.Record(control.Entry{Kind: control.KindHook, Point: control.Point{Name: "dispose", Subscriber: "plugin:" + p.Name()}})
		// A cleanup has no result, and ctx ending only cuts the wait short.
		_, _ = director.Call(ctx, e.Director, func() (any, error) {
			for _, cleanup := range slices.Backward(cleanups) {
				cleanup(ctx)
			}
			return nil, nil
		})
	}
	p.drop()
}

func (p *Plugin) drop() {
	p.cancel()
	p.hooks, p.tools, p.commands, p.cleanups = nil, nil, nil, nil
}

// Tools returns the tools of the directory's plugins.
func (in *Instance) Tools() []plugin.Tool {
	var tools []plugin.Tool
	for _, p := range in.Plugins {
		tools = append(tools, p.tools...)
	}
	return tools
}

// FindTool returns the plugins' last tool of that name, or nil.
func (in *Instance) FindTool(name string) *plugin.Tool {
	for _, tool := range slices.Backward(in.Tools()) {
		if tool.Name == name && tool.Execute != nil {
			return &tool
		}
	}
	return nil
}

// Commands returns the slash commands of the directory's plugins.
func (in *Instance) Commands() []plugin.Command {
	var commands []plugin.Command
	for _, p := range in.Plugins {
		commands = append(commands, p.commands...)
	}
	return commands
}

// Hooked tells whether any plugin has the hook, so that a costly payload can be skipped.
func (in *Instance) Hooked(name string) bool {
	return slices.ContainsFunc(in.Plugins, func(p *Plugin) bool {
		return slices.ContainsFunc(p.hooks, func(h *hook) bool { return h.name == name })
	})
}

// Hook runs the hooks that point names over a payload, and stores their edits in it.
// An error is a throw.
func Hook[T any](ctx context.Context, in *Instance, point control.Point, payload *T) error {
	if !in.Hooked(point.Name) {
		return nil
	}
	sent := encode(payload)
	data := sent
	point.Stage = control.StageHook
	for _, p := range slices.Clone(in.Plugins) {
		for _, h := range slices.Clone(p.hooks) {
			if h.name != point.Name {
				continue
			}
			edited, err := p.call(ctx, h, point, data)
			if err != nil {
				return err
			}
			if edited != nil {
				data = edited
			}
		}
	}
	if slices.Equal(data, sent) {
		return nil
	}
	var edited T
	if err := json.Unmarshal(data, &edited); err != nil {
		return fmt.Errorf("the hook %s left its payload malformed: %w", point.Name, err)
	}
	*payload = edited
	return nil
}

func (p *Plugin) call(ctx context.Context, h *hook, point control.Point, payload json.RawMessage) (json.RawMessage, error) {
	e := p.in.engine
	point.Subscriber = "plugin:" + p.Name()
	if e.Pass(ctx, point) != control.Pass {
		return nil, errors.New("a staged failure of the hook " + point.Name)
	}
	e.Record(control.Entry{Kind: control.KindHook, Point: point, Data: payload})
	return director.Call(ctx, e.Director, func() (json.RawMessage, error) { return h.call(ctx, payload) })
}
