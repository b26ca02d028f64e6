package bunhost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/creachadair/jrpc2"

	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// scope is one plugin, set up for one directory. Its twin in js/scope.js holds the functions.
type scope struct {
	bun        *process
	id         int64
	host       plugin.Host
	subscribed sync.Once
	hooks      sync.Map // by function number, what removes the hook
}

// message is what the fake sends about a scope.
type message struct {
	Scope   int64 `json:"scope"`
	Fn      int   `json:"fn"`
	ID      int64 `json:"id,omitempty"` // of a call
	Payload any   `json:"payload,omitempty"`
}

// newScope makes a scope that lasts as long as ctx.
func (p *process) newScope(ctx context.Context, host plugin.Host) *scope {
	s := &scope{bun: p, id: p.lastID.Add(1), host: host}
	p.scopes.Store(s.id, s)
	host.OnDispose(func(ctx context.Context) {
		_ = p.ask(ctx, "dispose", message{Scope: s.id}, nil) // Bun prints what a cleanup throws
	})
	context.AfterFunc(ctx, func() {
		p.scopes.Delete(s.id)
		p.tell("unload", message{Scope: s.id})
	})
	return s
}

// call runs one of the plugin's functions, whose signal aborts when ctx ends.
func (s *scope) call(ctx context.Context, fn int, payload, result any) error {
	s.host.CatchUp(ctx) // in one process, events and calls keep their order
	id := s.bun.lastID.Add(1)
	if call, ok := payload.(plugin.Call); ok {
		s.bun.calls.Store(id, call)
		defer s.bun.calls.Delete(id)
	}
	err := s.bun.ask(ctx, "call", message{s.id, fn, id, payload}, result)
	if err != nil && ctx.Err() != nil {
		s.bun.tell("abort", message{ID: id})
		return ctx.Err()
	}
	return err
}

// worded is an error in OpenCode's own words.
type worded string

func (w worded) Error() string { return string(w) }

// thrownCode is the JSON-RPC code of an exception, in either direction.
const thrownCode jrpc2.Code = 1

// thrown is an exception of a plugin.
type thrown struct {
	message string
	data    struct {
		Stack string `json:"stack"`
		Name  string `json:"name"`
	}
}

func newThrown(failure *jrpc2.Error) *thrown {
	t := &thrown{message: failure.Message}
	_ = json.Unmarshal(failure.Data, &t.data) // a failure of the link itself has none
	return t
}

func (t *thrown) Error() string { return t.message }

func (t *thrown) Is(target error) bool {
	return target == plugin.ErrMalformedResult && t.data.Name == "MalformedResult"
}

type hookParams struct {
	Name string `json:"name"`
	Fn   int    `json:"fn"`
}

func (s *scope) hook(_ context.Context, params hookParams) (any, error) {
	remove, err := s.host.Hook(params.Name, func(ctx context.Context, payload json.RawMessage) (json.RawMessage, error) {
		var edited json.RawMessage
		if err := s.call(ctx, params.Fn, payload, &edited); err != nil || string(edited) == "null" {
			return nil, err
		}
		return edited, nil
	})
	if err != nil {
		return nil, err
	}
	s.hooks.Store(params.Fn, remove)
	return nil, nil
}

func (s *scope) unhook(_ context.Context, params hookParams) (any, error) {
	stored, _ := s.hooks.LoadAndDelete(params.Fn)
	if remove, ok := stored.(func()); ok {
		remove()
	}
	return nil, nil
}

func (s *scope) subscribe(struct{}) {
	s.subscribed.Do(func() {
		s.host.Subscribe(func(event json.RawMessage) { s.bun.tell("event", message{Scope: s.id, Payload: event}) })
	})
}

// definition is a tool or a command.
type definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	Unlisted    bool            `json:"unlisted"`
	Path        string          `json:"path"`
	Fn          *int            `json:"fn"` // nil for a change to a built-in tool
}

func (s *scope) setTools(params struct{ Tools []definition }) {
	var tools []plugin.Tool
	for _, d := range params.Tools {
		tool := plugin.Tool{Name: d.Name, Description: d.Description, Schema: d.Schema, Unlisted: d.Unlisted, Path: d.Path}
		if d.Fn != nil {
			tool.Execute = func(ctx context.Context, call plugin.Call) (plugin.Result, error) { return s.execute(ctx, *d.Fn, call) }
		}
		tools = append(tools, tool)
	}
	s.host.SetTools(tools)
}

func (s *scope) execute(ctx context.Context, fn int, call plugin.Call) (plugin.Result, error) {
	var result struct {
		plugin.Result
		Metadata map[string]json.RawMessage // so that its values keep the order of their keys
	}
	err := s.call(ctx, fn, call, &result)
	result.Result.Metadata = map[string]any{}
	for key, value := range result.Metadata {
		result.Result.Metadata[key] = value
	}
	return result.Result, err
}

func (s *scope) setCommands(params struct{ Commands []definition }) {
	var commands []plugin.Command
	for _, d := range params.Commands {
		execute := func(ctx context.Context, session, text string) error {
			return s.call(ctx, *d.Fn, struct{ Session, Text string }{session, text}, nil)
		}
		commands = append(commands, plugin.Command{Name: d.Name, Description: d.Description, Execute: execute})
	}
	s.host.SetCommands(commands)
}

var errCallEnded = errors.New("the tool call has ended")

// running is the tool call of that id, if it has not ended.
func (s *scope) running(id int64) (plugin.Call, bool) {
	stored, _ := s.bun.calls.Load(id)
	call, ok := stored.(plugin.Call)
	return call, ok
}

type progressParams struct {
	ID       int64
	Title    string
	Metadata map[string]any
}

func (s *scope) progress(params progressParams) {
	if call, ok := s.running(params.ID); ok {
		call.Progress(params.Title, params.Metadata)
	}
}

type askParams struct {
	ID      int64
	Request plugin.Permission
}

func (s *scope) askPermission(_ context.Context, params askParams) (any, error) {
	call, ok := s.running(params.ID)
	if !ok {
		return nil, errCallEnded
	}
	return nil, call.Ask(params.Request)
}

type invokeParams struct {
	ID    int64
	Tool  string
	Input json.RawMessage
}

func (s *scope) invoke(_ context.Context, params invokeParams) (any, error) {
	call, ok := s.running(params.ID)
	if !ok {
		return nil, errCallEnded
	}
	return call.Invoke(params.Tool, params.Input)
}

func (s *scope) note(params struct{ Text string }) { s.host.Note(params.Text) }

// fail disables a plugin whose transform threw. Its cleanup may call the fake, so this does not wait for it.
func (s *scope) fail(params struct{ Domain, Text string }) {
	s.host.Note(fmt.Sprintf("%s.transform threw: %s", params.Domain, params.Text))
	go s.host.Fail(worded("Plugin disabled after " + params.Domain + ".transform failed. Check server logs for details."))
}
