package host

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
)

const (
	// A request that reaches a server just as it starts to listen can hang for good.
	pokeTimeout  = 1500 * time.Millisecond
	pokeInterval = 50 * time.Millisecond
	// readyGrace is how far the bridge's word may trail an answer that waited for it.
	readyGrace = 5 * time.Second
)

// A Project is the server's own directory, and its process.
type Project struct {
	ID, Directory, Worktree string
	PID                     int
}

// home is the bridge's instance in the directory that the server loaded first.
type home struct {
	project Project
	env     map[string]string
	// setUp is closed once the OnSetup functions have run.
	setUp chan struct{}

	// instance is the latest of instances.
	instance  int
	instances []int
	ready     bool
	refusal   error
	// changed is closed, and replaced, when ready or refusal changes.
	changed chan struct{}
}

func (home *home) set(ready bool, refusal error) {
	home.ready, home.refusal = ready, refusal
	close(home.changed)
	home.changed = make(chan struct{})
}

// OnSetup adds a function to run when the server first loads the bridge, before any
// hook or tool is registered. Project and storage work by then; the routes do not.
func (h *Host) OnSetup(setup func(context.Context)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.setups = append(h.setups, setup)
}

// Project is empty until the server has loaded the bridge.
func (h *Host) Project() Project {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.home.project
}

// AwaitBridge makes the server load its directory, and returns once it has accepted
// all of the bridge's hooks and tools.
func (h *Host) AwaitBridge(ctx context.Context) error {
	if err := h.poke(ctx); err != nil {
		return err
	}
	late := time.NewTimer(readyGrace)
	defer late.Stop()
	for {
		h.mu.Lock()
		ready, refusal, changed := h.home.ready, h.home.refusal, h.home.changed
		h.mu.Unlock()
		if ready || refusal != nil {
			return refusal
		}
		select {
		case <-changed:
		case <-late.C:
			return errors.New("OpenCode runs without the seat's plugin; its log says why it was not loaded")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// poke repeats a request that waits for the plugins, until it is answered.
func (h *Host) poke(ctx context.Context) error {
	for {
		try, cancel := context.WithTimeout(ctx, pokeTimeout)
		err := h.client.get(try, h.client.routes.pokePath(), nil)
		cancel()
		refused, answered := errors.AsType[*StatusError](err)
		if err == nil || answered && refused.Status < http.StatusInternalServerError {
			return err
		}
		select {
		case <-time.After(pokeInterval):
		case <-ctx.Done():
			return fmt.Errorf("%w; the last try: %w", context.Cause(ctx), err)
		}
	}
}

// Load decodes the stored value into result, which a missing key leaves as it is.
func (h *Host) Load(ctx context.Context, key string, result any) error {
	return h.storage(ctx, bridge.Storage{Method: "get", Key: key}, result)
}

// Store keeps a value in the plugin's storage, which outlives the server.
func (h *Host) Store(ctx context.Context, key string, value any) error {
	return h.storage(ctx, bridge.Storage{Method: "set", Key: key, Value: value}, nil)
}

// Remove deletes a key from the plugin's storage.
func (h *Host) Remove(ctx context.Context, key string) error {
	return h.storage(ctx, bridge.Storage{Method: "remove", Key: key}, nil)
}

func (h *Host) storage(ctx context.Context, request bridge.Storage, result any) error {
	if h.Line() == 1 {
		return errors.New("OpenCode 1.x has no plugin storage")
	}
	h.mu.Lock()
	request.Instance = h.home.instance
	h.mu.Unlock()
	return h.config.Link.Storage(ctx, request, result)
}

// handler keeps the bridge's calls out of the Host's own methods.
type handler struct{ *Host }

func (h handler) Load(ctx context.Context, load bridge.Load) (bridge.Manifest, error) {
	h.mu.Lock()
	first, setups := h.home.instance == 0, h.setups
	if first {
		h.home.project = Project{ID: load.Project, Directory: load.Directory, Worktree: load.Worktree, PID: load.PID}
		h.home.env = load.Env
	}
	if load.Directory == h.home.project.Directory {
		h.home.instance, h.home.instances = load.Instance, remember(h.home.instances, load.Instance)
	}
	h.mu.Unlock()

	if first {
		for _, setup := range setups {
			setup(ctx)
		}
		close(h.home.setUp)
	}
	<-h.home.setUp

	h.mu.Lock()
	defer h.mu.Unlock()
	manifest := h.dialect.manifest(h.Host)
	manifest.Tools = make([]bridge.Tool, len(h.tools))
	for i, tool := range h.tools {
		manifest.Tools[i] = bridge.Tool{Namespace: tool.Namespace, Name: tool.Name, Description: tool.Description, Schema: tool.Schema}
	}
	return manifest, nil
}

func (h handler) Ready(ready bridge.Ready) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case ready.Instance == h.home.instance && ready.Error == "":
		h.home.set(true, nil)
	case ready.Instance == h.home.instance:
		h.home.set(false, fmt.Errorf("OpenCode refused a hook of the seat's plugin: %s", ready.Error))
		h.emit(Unloaded{})
	case ready.Error != "":
		h.config.Log.Warn("OpenCode refused a hook in another directory", "cause", ready.Error)
	}
}

func (h handler) Unload(unload bridge.Unload) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// A request can load the directory again before its old instance has been unloaded.
	// On 2.x that completes a reload; on 1.x the dispose still counts.
	if unload.Instance == h.home.instance || h.Line() == 1 && slices.Contains(h.home.instances, unload.Instance) {
		h.home.set(false, nil)
		h.emit(Unloaded{})
	}
}

func (h handler) Event(event bridge.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	// On 2.x every instance gets the events of all directories.
	if h.Line() == 2 && event.Instance != h.home.instance {
		return
	}
	if err := h.dialect.event(h.Host, event.Event); err != nil {
		h.config.Log.Warn("cannot read an event of OpenCode's", "cause", err)
	}
}

func (h handler) Hook(ctx context.Context, call bridge.HookCall) ([]bridge.Edit, error) {
	return h.dialect.hook(ctx, h.Host, call)
}
