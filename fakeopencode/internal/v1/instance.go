package v1

import (
	"encoding/json"
	"errors"
	"slices"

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

// Describe implements [engine.Dialect].
func (d *Dialect) Describe(in *engine.Instance) {
	in.ProjectID, in.Worktree, in.Scope, in.Blank.Mode = globalProject, globalWorktree, in.Directory, "all"
	in.Builtin, in.Blank.Permissions = d.builtinAgents()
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

var catalogEvents = []string{"catalog.updated", "reference.updated", "integration.updated"}

// announceCatalog sends the events, about no session, that a directory's first turn brings.
func (d *Dialect) announceCatalog(in *engine.Instance) {
	if !slices.Contains(d.cataloged, in.Directory) {
		d.cataloged = append(d.cataloged, in.Directory)
		for _, kind := range catalogEvents {
			d.Publish(nil, d.event(in.Directory, kind, struct{}{}))
		}
	}
}

func (d *Dialect) afterAnswer(call *api.Call, work func()) {
	d.Later(func() {
		d.Await(d.Life(), call.Answered())
		work()
	})
}

// disposeInstance answers at once, and disposes afterwards.
func (d *Dialect) disposeInstance(call *api.Call, in *engine.Instance) (any, error) {
	d.afterAnswer(call, func() { d.dispose(in) })
	return true, nil
}

func (d *Dialect) disposeEverything(*api.Call) (any, error) {
	d.disposeAll()
	return true, nil
}

func (d *Dialect) disposeAll() {
	for _, in := range d.Instances() {
		d.dispose(in)
	}
	d.Publish(nil, d.event(everywhere, "global.disposed", struct{}{}))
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
	d.questions = slices.DeleteFunc(d.questions, func(q *questionRequest) bool { return q.session.Directory == in.Directory })
	d.Saved = slices.DeleteFunc(d.Saved, func(rule *engine.SavedRule) bool { return rule.ProjectID == in.Scope })
	in.Dispose(d.Life())
	d.Publish(nil, d.event(in.Directory, instanceDisposed, map[string]string{"directory": in.Directory}))
}
