// Package host is OpenCode as a seat sees it: one interface over both lines, and
// over both ways in, the server's routes and the bridge plugin.
//
// The files v1*.go and v2*.go hold all that is particular to a line.
package host

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
)

// Config says which server a Host stands for.
type Config struct {
	// Line is 1 or 2.
	Line    int
	Version string
	// Model, as provider/model, and Variant are the pins, if there are any.
	Model, Variant string
	// Secrets names the variables of the server that no shell command may see.
	Secrets []string
	// Stopping is closed when a stop begins. From then on prompts and the seat's tools are refused.
	Stopping <-chan struct{}
	Link     *bridge.Link
	Log      *slog.Logger
}

// A Host is one OpenCode server. It is safe for concurrent use. Add observers, tools
// and the like before the server starts, or in an [Host.OnSetup] function.
type Host struct {
	config  Config
	dialect dialect
	// client is set by Connect, before anything can make the server load the bridge.
	client *Client

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu         sync.Mutex
	observers  []func(Event)
	topics     Topic
	setups     []func(context.Context)
	tools      []Tool
	paragraphs []string
	persona    string
	variables  []Variables
	onPrompt   func(Prompt) (prefix string, wanted bool)

	home     home
	sessions map[string]*session
	// children are the latest child sessions. Older ones are forgotten.
	children []string
	// trail has the sessions that the seat has driven, the present one last.
	trail []Session
	// asks has the session of each permission request or question that waits.
	asks map[string]string
}

// A dialect is a line's side of the bridge: its hooks and its events.
type dialect interface {
	// manifest runs under h.mu.
	manifest(h *Host) bridge.Manifest
	// hook answers a hook call. It may wait.
	hook(ctx context.Context, h *Host, call bridge.HookCall) ([]bridge.Edit, error)
	// event takes one event in. It runs under h.mu.
	event(h *Host, event json.RawMessage) error
}

// New returns the Host of a server that has yet to start.
func New(config Config) *Host {
	h := &Host{config: config, dialect: v1{}, sessions: map[string]*session{}, asks: map[string]string{}}
	if config.Line == 2 {
		h.dialect = v2{}
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.home.setUp, h.home.changed = make(chan struct{}), make(chan struct{})
	return h
}

// Connect gives the Host its server, and starts to serve the bridge.
func (h *Host) Connect(client *Client) {
	h.client = client
	h.config.Link.Serve(handler{h})
}

// Close ends the bridge and all that the Host has started.
func (h *Host) Close() {
	h.mu.Lock()
	h.cancel() // Under the lock, so that nothing starts once the wait has begun.
	h.mu.Unlock()
	h.config.Link.Close()
	h.running.Wait()
	if h.client != nil {
		h.client.Close()
	}
}

// Line is 1 or 2.
func (h *Host) Line() int { return h.config.Line }

// Version is the server's version, such as 2.2.5.
func (h *Host) Version() string { return h.config.Version }

// Show has a 1.x TUI switch to a session. 2.x has no way to, and does nothing.
func (h *Host) Show(ctx context.Context, session string) error {
	return h.client.routes.show(ctx, session)
}

// Toast shows a notice in the TUI. 2.x has no way to, and does nothing.
func (h *Host) Toast(ctx context.Context, title, message, variant string) error {
	return h.client.routes.toast(ctx, title, message, variant)
}
