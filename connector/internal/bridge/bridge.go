// Package bridge is the plugin that OpenCode loads, and the seat's end of the link
// to it. The plugin decides nothing: it registers what a [Manifest] names, and
// forwards calls and events.
//
// The link is one loopback connection. The plugin opens it and sends a token on a
// line of its own; after that both ends speak JSON-RPC, one message to a line.
package bridge

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/channel"
	"github.com/creachadair/jrpc2/handler"
	"github.com/google/renameio/v2/maybe"
)

// The variables that tell the plugin where its seat is.
const (
	AddressVariable = "SEAT_BRIDGE_ADDRESS"
	TokenVariable   = "SEAT_BRIDGE_TOKEN"
)

// tokenTimeout is long because the plugin shares its thread with a server that is starting.
const tokenTimeout = 2 * time.Minute

//go:embed index.js
var source []byte

// Dir is the plugin's directory inside a seat's own.
func Dir(seatDir string) string { return filepath.Join(seatDir, "bridge") }

// Install writes the plugin into Dir(seatDir). Seats may share that directory, and
// 2.x restarts a plugin whose file changes, so a current copy is left alone.
func Install(seatDir string) error {
	path := filepath.Join(Dir(seatDir), "index.js")
	if installed, err := os.ReadFile(path); err == nil && bytes.Equal(installed, source) {
		return nil
	}
	if err := os.MkdirAll(Dir(seatDir), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(path, source, 0o600)
}

// A Handler takes what the plugin sends. Ready and Event are called in order, each
// before anything sent after it, and must not wait. The others may.
type Handler interface {
	Load(context.Context, Load) (Manifest, error)
	Ready(Ready)
	Event(Event)
	Unload(Unload)
	Hook(context.Context, HookCall) ([]Edit, error)
	// Tool's context ends if the host aborts the call.
	Tool(context.Context, ToolCall) (string, error)
}

// A Link is the seat's end of the bridge. It takes one connection in its life.
type Link struct {
	listener net.Listener
	token    string
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu     sync.Mutex
	server *jrpc2.Server
	aborts map[int]*abort
}

// An abort is made by whichever comes first, a tool call or the word to end it.
type abort struct {
	ctx    context.Context
	cancel context.CancelFunc
}

// NewLink returns a link that will wait on the listener, and closes it.
func NewLink(listener net.Listener) *Link {
	ctx, cancel := context.WithCancel(context.Background())
	return &Link{listener: listener, token: rand.Text(), ctx: ctx, cancel: cancel, aborts: map[int]*abort{}}
}

// Env is what the server's environment needs for the plugin to find this link.
func (l *Link) Env() []string {
	return []string{AddressVariable + "=" + l.listener.Addr().String(), TokenVariable + "=" + l.token}
}

// Serve starts to wait for the plugin, and hands h what it sends.
func (l *Link) Serve(h Handler) {
	l.running.Go(func() {
		for {
			conn, err := l.listener.Accept()
			if err != nil {
				return
			}
			l.running.Go(func() { l.serve(conn, h) })
		}
	})
}

func (l *Link) serve(conn net.Conn, h Handler) {
	defer conn.Close()
	defer context.AfterFunc(l.ctx, func() { conn.Close() })()
	if !l.authentic(conn) {
		return
	}
	server := jrpc2.NewServer(l.methods(h), &jrpc2.ServerOptions{
		AllowPush:   true,
		Concurrency: math.MaxInt32, // A call that waits must block no other.
		NewContext:  func() context.Context { return l.ctx },
	})
	l.mu.Lock()
	first := l.server == nil
	if first {
		l.server = server.Start(notifications{channel.Line(conn, conn), h, func(serial int) { l.abortOf(serial).cancel() }})
	}
	l.mu.Unlock()
	if first {
		l.listener.Close()
		_ = server.Wait() // However the link ends, it is over.
		l.cancel()
	}
}

func (l *Link) authentic(conn net.Conn) bool {
	want := []byte(l.token + "\n")
	got := make([]byte, len(want))
	err := conn.SetReadDeadline(time.Now().Add(tokenTimeout))
	if err == nil {
		_, err = io.ReadFull(conn, got)
	}
	return err == nil && subtle.ConstantTimeCompare(got, want) == 1 && conn.SetReadDeadline(time.Time{}) == nil
}

func (l *Link) methods(h Handler) handler.Map {
	return handler.Map{
		"load":   call(h.Load),
		"unload": call(func(_ context.Context, unload Unload) (any, error) { h.Unload(unload); return nil, nil }),
		"hook":   call(h.Hook),
		"tool": call(func(_ context.Context, tool ToolCall) (string, error) {
			defer l.forget(tool.Serial)
			return h.Tool(l.abortOf(tool.Serial).ctx, tool)
		}),
	}
}

func call[P, R any](handle func(context.Context, P) (R, error)) jrpc2.Handler {
	return func(ctx context.Context, request *jrpc2.Request) (any, error) {
		var params P
		if err := request.UnmarshalParams(&params); err != nil {
			return nil, err
		}
		return handle(ctx, params)
	}
}

func (l *Link) abortOf(serial int) *abort {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.aborts[serial] == nil {
		ctx, cancel := context.WithCancel(l.ctx)
		l.aborts[serial] = &abort{ctx, cancel}
	}
	return l.aborts[serial]
}

func (l *Link) forget(serial int) {
	l.abortOf(serial).cancel()
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.aborts, serial)
}

// Storage calls the plugin's storage, and decodes any value into result.
func (l *Link) Storage(ctx context.Context, request Storage, result any) error {
	return l.callBack(ctx, "storage", request, result)
}

// Ask waits for a permission. It returns an error unless that is granted.
func (l *Link) Ask(ctx context.Context, request Ask) error {
	return l.callBack(ctx, "ask", request, nil)
}

func (l *Link) callBack(ctx context.Context, method string, params, result any) error {
	l.mu.Lock()
	server := l.server
	l.mu.Unlock()
	if server == nil {
		return errors.New("OpenCode has not loaded the bridge yet")
	}
	response, err := server.Callback(ctx, method, params)
	if refusal, ok := errors.AsType[*jrpc2.Error](err); ok {
		return errors.New(refusal.Message)
	}
	if err != nil {
		return fmt.Errorf("bridge: %s: %w", method, err)
	}
	if result == nil {
		return nil
	}
	return response.UnmarshalResult(result)
}

// Down is closed once the plugin's connection has ended, or the link was closed.
func (l *Link) Down() <-chan struct{} { return l.ctx.Done() }

// Close ends the link, on which the plugin ends its server.
func (l *Link) Close() {
	l.cancel()
	l.listener.Close()
	l.running.Wait()
}
