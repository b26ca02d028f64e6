package v1

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// The project of every directory: the fake knows no version control.
const (
	globalProject  = "global"
	globalWorktree = "/"
)

func rule(permission, effect string) config.Rule {
	return config.Rule{Action: permission, Resource: "*", Effect: effect}
}

// Describe implements [engine.Dialect].
func (d *Dialect) Describe(in *engine.Instance) {
	in.ProjectID, in.Worktree = globalProject, globalWorktree
	defaults := []config.Rule{rule("*", engine.Allow), rule("question", engine.Deny)}
	with := func(rules ...config.Rule) []config.Rule { return slices.Concat(defaults, rules) }
	none := rule("*", engine.Deny)
	in.Blank = config.Agent{Mode: "all", Permissions: defaults}
	in.Builtin = []config.Agent{
		{Name: "build", Mode: "primary", Permissions: with(rule("question", engine.Allow))},
		{Name: "compaction", Mode: "primary", Hidden: true, Permissions: with(none)},
		{Name: "explore", Mode: "subagent", Permissions: with(none,
			rule("grep", engine.Allow), rule("glob", engine.Allow), rule("bash", engine.Allow),
			rule("webfetch", engine.Allow), rule("read", engine.Allow))},
		{Name: "general", Mode: "subagent", Permissions: with(rule("todowrite", engine.Deny))},
		{Name: "plan", Mode: "primary", Permissions: with(rule("question", engine.Allow), rule("edit", engine.Deny))},
		{Name: "summary", Mode: "primary", Hidden: true, Permissions: with(none)},
		{Name: "title", Mode: "primary", Hidden: true, Permissions: with(none)},
	}
}

// Loaded implements [engine.Dialect].
func (d *Dialect) Loaded(in *engine.Instance) {
	for _, p := range in.Plugins {
		if failed, ok := errors.AsType[*plugin.LoadError](p.Err); ok {
			d.Publish(nil, d.event(in.Directory, "session.error", properties{Error: unknownError(failed.Message)}))
		}
	}
	if !in.Hooked("config") {
		return
	}
	edited, err := hook(in.Ctx, in, control.Point{Name: "config"}, struct{}{}, in.Config.JSON)
	if err == nil {
		err = reconfigure(in, edited)
	}
	if err != nil {
		d.Note("a config hook failed: %v", err)
	}
}

func reconfigure(in *engine.Instance, edited json.RawMessage) error {
	changed, err := in.Config.Edited(edited)
	if err == nil {
		in.Configure(changed)
	}
	return err
}

func (d *Dialect) health(*api.Call) (any, error) {
	return struct {
		Healthy bool   `json:"healthy"`
		Version string `json:"version"`
	}{true, d.Version}, nil
}

func (d *Dialect) getConfig(_ *api.Call, in *engine.Instance) (any, error) {
	return in.Config.JSON, nil
}

// disposeInstance answers at once, and disposes afterwards.
func (d *Dialect) disposeInstance(call *api.Call, in *engine.Instance) (any, error) {
	d.Later(func() {
		d.Await(d.Life(), call.Answered())
		d.dispose(in)
	})
	return true, nil
}

func (d *Dialect) dispose(in *engine.Instance) {
	if d.Instance(in.Directory) != in {
		return // Another dispose came first.
	}
	for _, s := range d.Sessions(func(s *engine.Session) bool { return s.Turn != nil && s.Directory == in.Directory }) {
		if turn := s.Abort(engine.Aborted); turn != nil {
			d.Await(d.Life(), turn.Wound)
		}
	}
	for _, p := range d.pendingIn(in) {
		d.Withdraw(p)
	}
	in.Dispose(d.Life())
	d.Publish(nil, d.event(in.Directory, instanceDisposed, map[string]string{"directory": in.Directory}))
}
