// Package bunhost runs unmodified JavaScript and TypeScript plugins for the fake, in one Bun
// process, by the loading rules of the line being played.
//
//	host := &bunhost.Host{Stderr: os.Stderr}
//	defer host.Close()
//	server, err := fakeopencode.Start(fakeopencode.Options{Config: config, Discover: host.Discover})
package bunhost

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// A Host runs the plugins of one server. It starts Bun when the first of them loads.
// Set its fields before its first use. Plugins know the server's password only from its Env.
type Host struct {
	// Bun is the program to run; by default "bun" from PATH.
	Bun string
	// Dir is the plugins' working directory; by default that of this process.
	Dir string
	// Stdout and Stderr get what plugins print.
	Stdout, Stderr io.Writer
	// Patience is how long a plugin may take to start before it is reported as stuck; by default 3 s.
	Patience time.Duration
	// Exited is called if Bun ends before Close, as when a plugin calls process.exit.
	// The real server would be gone by then.
	Exited func(*os.ProcessState)
	// Interrupted is called when Bun gets a SIGINT or SIGTERM on 2.x, whose server handles both.
	Interrupted func()

	mu      sync.Mutex
	process *process
	closed  bool
}

// Discover imports the plugins that a directory's configuration names, and returns them ready to be set up.
func (h *Host) Discover(ctx context.Context, project plugin.Project, cfg *config.Config) []plugin.Plugin {
	group := &group{host: h, project: project, folders: append([]string{project.Directory}, cfg.Folders...)}
	var modules []*module
	for _, entry := range cfg.Plugins {
		if pattern, removal := strings.CutPrefix(entry.Spec, "-"); removal && project.Line == 2 {
			modules = slices.DeleteFunc(modules, func(m *module) bool { return selects(pattern, m.info.ID) })
		} else if m := group.load(ctx, entry); m != nil {
			modules = append(slices.DeleteFunc(modules, func(old *module) bool { return old.spec == m.spec }), m)
		}
	}
	if project.Line == 2 {
		modules = refuseDuplicates(modules)
	}
	plugins := make([]plugin.Plugin, len(modules))
	for i, m := range modules {
		plugins[i] = m
	}
	return plugins
}

// selects matches a plugin id against "id", "prefix.*" or "*".
func selects(pattern, id string) bool {
	prefix, wild := strings.CutSuffix(pattern, "*")
	return pattern == id || wild && strings.HasPrefix(id, prefix)
}

// refuseDuplicates fails each plugin whose id is taken, and lists those that failed last, as 2.x does.
func refuseDuplicates(modules []*module) []*module {
	var loaded, broken, repeated []*module
	for _, m := range modules {
		switch {
		case m.err != nil:
			broken = append(broken, m)
		case slices.ContainsFunc(loaded, func(other *module) bool { return other.info.ID == m.info.ID }):
			m.err = worded("Duplicate plugin ID: " + m.info.ID)
			repeated = append(repeated, m)
		default:
			loaded = append(loaded, m)
		}
	}
	return slices.Concat(loaded, broken, repeated)
}

// bun is the running process, started if need be.
func (h *Host) bun(project plugin.Project) (*process, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, errors.New("the plugin host is closed")
	}
	if h.process == nil {
		started, err := h.start(project)
		if err != nil {
			return nil, err
		}
		h.process = started
	}
	return h.process, nil
}

func (h *Host) patience() time.Duration { return cmp.Or(h.Patience, 3*time.Second) }

// Signal passes a signal on to the plugins, and reports whether Bun was ready to get it.
func (h *Host) Signal(signal os.Signal) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.process != nil && isClosed(h.process.ready) && h.process.cmd.Process.Signal(signal) == nil
}

// Close ends Bun and waits for it.
func (h *Host) Close() {
	h.mu.Lock()
	h.closed = true
	running := h.process
	h.mu.Unlock()
	if running != nil {
		running.stop()
	}
}
