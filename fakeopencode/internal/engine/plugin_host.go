package engine

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// host is the [plugin.Host] of one plugin. Plugins call it without the lock.
type host struct {
	p      *Plugin
	source plugin.Plugin
}

// change runs an edit of the plugin's registrations, unless it has been unloaded.
func (h host) change(edit func()) {
	info := h.source.Info() // Setup may have learnt the id by now.
	e := h.p.in.engine
	e.Lock()
	defer e.Unlock()
	if h.p.ctx.Err() == nil {
		h.p.Info = info
		edit()
	}
}

func (h host) Project() plugin.Project { return h.p.in.project() }

func (h host) Handler() http.Handler { return h.p.in.engine.Handler }

func (h host) Storage() plugin.Storage { return h.p.in.engine.Store.Storage(h.source.Info().ID) }

func (h host) Hook(name string, call plugin.Hook) (remove func(), err error) {
	added := &hook{name, call}
	h.change(func() {
		if h.p.in.engine.Strikes(control.RefusedHook, control.Point{Name: name, Alias: h.p.Name()}) {
			err = errors.New("OpenCode refused the hook " + name)
			return
		}
		h.setHooks(name, append(h.p.hooks, added))
	})
	return func() {
		h.change(func() {
			h.setHooks(name, slices.DeleteFunc(h.p.hooks, func(other *hook) bool { return other == added }))
		})
	}, err
}

func (h host) setHooks(changed string, hooks []*hook) {
	if h.p.hooks = hooks; h.p.in.HooksChanged != nil {
		h.p.in.HooksChanged(h.p.in, changed)
	}
}

// A reader is a plugin's subscription, and how far its delivery has come.
type reader struct {
	*Subscriber
	delivering, ended bool
	delivered         director.Signal
}

func (r *reader) behind() bool {
	return !r.ended && (r.delivering || len(r.passed) > 0)
}

// Subscribe gives a 1.x plugin the events of its directory, and a 2.x plugin all.
func (h host) Subscribe(deliver func(json.RawMessage)) (cancel func()) {
	e, directory := h.p.in.engine, h.p.in.Directory
	ctx, cancel := context.WithCancel(h.p.ctx)
	h.change(func() {
		r := &reader{Subscriber: e.Subscribe("plugin:"+h.p.Name(), func(event *Event) bool { return e.Line == 2 || event.Directory == directory })}
		h.p.readers = append(h.p.readers, r)
		e.Later(func() { r.run(ctx, deliver) })
	})
	return cancel
}

func (r *reader) run(ctx context.Context, deliver func(json.RawMessage)) {
	for events, open := r.Next(ctx, nil); open; events, open = r.Next(ctx, nil) {
		r.delivering = true
		r.engine.Unlocked(func() {
			for _, event := range events {
				deliver(event.JSON)
			}
		})
		r.delivering = false
		r.delivered.Notify()
	}
	r.Close()
	r.ended = true
	r.delivered.Notify()
}

func (h host) CatchUp(ctx context.Context) {
	h.change(func() {
		for _, r := range h.p.readers {
			// Two rounds: the batch on its way, and what was queued behind it.
			for range 2 {
				if r.screen(h.p.ctx); r.behind() {
					r.engine.Await(ctx, r.delivered.Next())
				}
			}
		}
	})
}

func (h host) Fail(reason error) {
	h.change(func() {
		h.p.Err, h.p.Ref = reason, h.p.in.engine.Ref(reason)
		h.p.Unload(h.p.ctx)
	})
}

func (h host) SetTools(tools []plugin.Tool) {
	h.change(func() { h.p.tools = slices.Clone(tools) })
}

func (h host) SetCommands(commands []plugin.Command) {
	h.change(func() { h.p.commands = slices.Clone(commands) })
}

func (h host) OnDispose(cleanup func(context.Context)) {
	h.change(func() { h.p.cleanups = append(h.p.cleanups, cleanup) })
}

func (h host) Note(text string) {
	h.change(func() { h.p.in.engine.Note("plugin %s: %s", h.p.Name(), text) })
}
