package inprocess

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/channel"
	"github.com/tidwall/gjson"

	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// standIn does in Go what the bridge's JavaScript does inside OpenCode. One
// transcript holds the two to the same behaviour.
type standIn struct {
	dial func(ctx context.Context, network, address string) (net.Conn, error)
	// endServer is called once if the link drops. It must not wait.
	endServer func()

	mu         sync.Mutex
	client     *jrpc2.Client
	instances  int
	storages   map[int]plugin.Storage
	calls      map[int]plugin.Call
	lastSerial int
}

// manifest leaves out the batched events: they may wait, and need not.
type manifest struct {
	Hooks []struct {
		Name   string
		Fields []string
	}
	Events []string
	Tools  []struct {
		Namespace, Name, Description string
		Schema                       json.RawMessage
	}
}

// fields are the parameters of a message to the seat.
type fields = map[string]any

func (*standIn) Info() plugin.Info { return plugin.Info{ID: "seat"} }

func (s *standIn) Setup(ctx context.Context, host plugin.Host) error {
	project, env := host.Project(), map[string]string{}
	for _, entry := range project.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	instance, err := s.link(ctx, env["SEAT_BRIDGE_ADDRESS"], env["SEAT_BRIDGE_TOKEN"], host.Storage())
	if err != nil {
		s.endServer()
		return err
	}
	delete(env, "SEAT_BRIDGE_TOKEN")

	var wanted manifest
	if err := s.client.CallResult(ctx, "load", fields{
		"instance": instance, "directory": project.Directory, "worktree": project.Worktree, "project": project.ID,
		"pid": serverPID, "env": env,
	}, &wanted); err != nil {
		return err
	}
	ready := fields{"instance": instance}
	if err = s.register(host, instance, wanted); err != nil {
		ready["error"] = err.Error()
	}
	s.notify("ready", ready)
	return err
}

// link connects on the first call, and numbers a new instance.
func (s *standIn) link(ctx context.Context, address, token string, storage plugin.Storage) (instance int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil {
		conn, err := s.dial(ctx, "tcp", address)
		if err != nil {
			return 0, err
		}
		if _, err := io.WriteString(conn, token+"\n"); err != nil {
			return 0, err
		}
		s.storages, s.calls = map[int]plugin.Storage{}, map[int]plugin.Call{}
		s.client = jrpc2.NewClient(channel.Line(conn, conn), &jrpc2.ClientOptions{
			OnCallback: s.callback,
			OnStop:     func(*jrpc2.Client, error) { s.endServer() },
		})
	}
	s.instances++
	s.storages[s.instances] = storage
	return s.instances, nil
}

// close drops the link, as the end of the server's process would.
func (s *standIn) close() {
	s.mu.Lock()
	client := s.client
	s.mu.Unlock()
	if client != nil {
		client.Close()
	}
}

func (s *standIn) register(host plugin.Host, instance int, wanted manifest) error {
	for _, hook := range wanted.Hooks {
		if _, err := host.Hook(hook.Name, s.hook(host, hook.Name, hook.Fields)); err != nil {
			return err
		}
	}
	tools := make([]plugin.Tool, len(wanted.Tools))
	for i, tool := range wanted.Tools {
		name := tool.Namespace + "_" + tool.Name
		tools[i] = plugin.Tool{Name: name, Description: tool.Description, Schema: tool.Schema, Execute: s.tool(host, name)}
	}
	host.SetTools(tools)
	unsubscribe := host.Subscribe(func(event json.RawMessage) {
		var head struct{ Type string }
		if json.Unmarshal(event, &head) == nil && slices.Contains(wanted.Events, head.Type) {
			s.notify("event", fields{"instance": instance, "event": event})
		}
	})
	host.OnDispose(func(ctx context.Context) {
		host.CatchUp(ctx)
		unsubscribe()
		_ = s.call(ctx, "unload", fields{"instance": instance}, new(any)) // Without a link the server is ending anyway.
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.storages, instance)
	})
	return nil
}

// hook, like tool and the cleanup, catches up first: on one thread, calls keep their place among events.
func (s *standIn) hook(host plugin.Host, name string, forwarded []string) plugin.Hook {
	return func(ctx context.Context, payload json.RawMessage) (json.RawMessage, error) {
		host.CatchUp(ctx)
		sent := fields{}
		for _, field := range forwarded { // A payload may hold the whole conversation, which is not read.
			if value := gjson.GetBytes(payload, field); value.Exists() {
				sent[field] = json.RawMessage(value.Raw)
			}
		}
		var edits []edit
		if err := s.call(ctx, "hook", fields{"name": name, "payload": sent}, &edits); err != nil || len(edits) == 0 {
			return nil, err
		}
		return applyEdits(payload, edits)
	}
}

func (s *standIn) tool(host plugin.Host, name string) func(context.Context, plugin.Call) (plugin.Result, error) {
	return func(ctx context.Context, call plugin.Call) (result plugin.Result, err error) {
		host.CatchUp(ctx)
		if err := ctx.Err(); err != nil {
			return result, err
		}
		s.mu.Lock()
		s.lastSerial++
		serial := s.lastSerial
		s.calls[serial] = call
		s.mu.Unlock()
		defer func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.calls, serial)
		}()
		defer context.AfterFunc(ctx, func() { s.notify("abort", fields{"serial": serial}) })()
		request := fields{"serial": serial, "name": name, "session": call.Session, "callID": call.ID, "input": call.Input}
		err = s.call(context.WithoutCancel(ctx), "tool", request, &result.Output)
		return result, err
	}
}

func (s *standIn) callback(_ context.Context, request *jrpc2.Request) (any, error) {
	var params struct {
		Instance, Serial         int
		Operation                string `json:"method"`
		Key, Permission, Pattern string
		Value                    json.RawMessage
	}
	if err := request.UnmarshalParams(&params); err != nil {
		return nil, err
	}
	s.mu.Lock()
	storage, ask := s.storages[params.Instance], s.calls[params.Serial].Ask
	s.mu.Unlock()
	switch {
	case request.Method() == "ask" && ask == nil:
		return nil, errors.New("the tool call is over")
	case request.Method() == "ask":
		patterns := []string{params.Pattern}
		return nil, ask(plugin.Permission{Permission: params.Permission, Patterns: patterns, Always: patterns})
	case storage == nil:
		return nil, errors.New("no plugin storage")
	case params.Operation == "get":
		return storage.Get(params.Key), nil
	case params.Operation == "set":
		return nil, storage.Set(params.Key, params.Value)
	}
	return nil, storage.Remove(params.Key)
}

// call turns the seat's refusal into an error with its bare message, as a throw has.
func (s *standIn) call(ctx context.Context, method string, params fields, result any) error {
	err := s.client.CallResult(ctx, method, params, result)
	if refusal, ok := errors.AsType[*jrpc2.Error](err); ok {
		return errors.New(refusal.Message)
	}
	return err
}

func (s *standIn) notify(method string, params fields) {
	_ = s.client.Notify(context.Background(), method, params) // A lost link has ended the server.
}

// An edit sets the place at a path of keys and indexes.
type edit struct {
	Path  []any
	Value any
}

func applyEdits(payload json.RawMessage, edits []edit) (json.RawMessage, error) {
	var document any
	err := json.Unmarshal(payload, &document)
	for _, e := range edits {
		if err == nil {
			document, err = set(document, e.Path, e.Value)
		}
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(document)
}

func set(parent any, path []any, value any) (_ any, err error) {
	if len(path) == 0 {
		return value, nil
	}
	key, isKey := path[0].(string)
	index, isIndex := path[0].(float64)
	if object, ok := parent.(map[string]any); ok && isKey {
		object[key], err = set(object[key], path[1:], value)
		return object, err
	}
	if array, ok := parent.([]any); ok && isIndex && index >= 0 && int(index) <= len(array) {
		if int(index) == len(array) {
			array = append(array, nil)
		}
		array[int(index)], err = set(array[int(index)], path[1:], value)
		return array, err
	}
	return nil, fmt.Errorf("the hook's payload has no place %v", path)
}
