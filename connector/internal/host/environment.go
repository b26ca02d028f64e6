package host

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
)

const environmentTimeout = 10 * time.Second

// A Shell is a command about to run. On 2.x, which has one environment for a whole
// session, only Session is known.
type Shell struct{ Session, CallID, Cwd string }

// Variables returns what to add to a shell's environment. On 1.x it is asked for each
// command. On 2.x it is asked before each model call and tool call, and the session's
// environment is written again if the answer has changed.
type Variables func(context.Context, Shell) map[string]string

// AddVariables adds a source of variables. All sources share one write.
func (h *Host) AddVariables(variables Variables) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.variables = append(h.variables, variables)
}

// environment is what a 2.x session has been given.
type environment struct {
	// writing admits one writer, and guards the rest.
	writing chan struct{}
	// written is the digest of the additions in the last write that landed.
	written [sha256.Size]byte
	warned  bool
}

func (h *Host) additions(ctx context.Context, shell Shell) map[string]string {
	h.mu.Lock()
	sources := h.variables
	h.mu.Unlock()
	additions := map[string]string{}
	for _, source := range sources {
		maps.Copy(additions, source(ctx, shell))
	}
	// No environment can hold a NUL, and 2.x hangs the shell tool on one.
	maps.DeleteFunc(additions, func(_, value string) bool { return strings.ContainsRune(value, 0) })
	return additions
}

// shellEdits sets variables in the environment at path, and blanks the secrets.
func (h *Host) shellEdits(variables map[string]string, path ...any) (edits []bridge.Edit) {
	for _, name := range h.config.Secrets {
		variables[name] = ""
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		edits = append(edits, bridge.Edit{Path: append(slices.Clip(path), name), Value: variables[name]})
	}
	return edits
}

// putEnvironment returns once a 2.x session has its environment, or a write has
// failed. The turn runs in either case, and the next call tries again.
func (h *Host) putEnvironment(ctx context.Context, session string) {
	h.mu.Lock()
	env, base := &h.session(session).env, h.home.env
	h.mu.Unlock()
	select {
	case env.writing <- struct{}{}:
		defer func() { <-env.writing }()
	case <-ctx.Done():
		return
	}

	additions := h.additions(ctx, Shell{Session: session})
	encoded, _ := json.Marshal(additions) // A map of strings always encodes.
	digest := sha256.Sum256(encoded)
	if digest == env.written {
		return
	}
	// The write replaces the environment, so it carries all of the server's.
	whole := make(map[string]string, len(base)+len(additions))
	maps.Copy(whole, base)
	maps.Copy(whole, additions)
	for _, name := range h.config.Secrets {
		delete(whole, name)
	}
	try, cancel := context.WithTimeout(ctx, environmentTimeout)
	defer cancel()
	switch err := (v2Routes{h.client}).putEnvironment(try, session, whole); {
	case err == nil:
		env.written = digest
	case !env.warned && ctx.Err() == nil:
		env.warned = true
		h.config.Log.Warn("cannot set a session's environment; its commands get the server's", "session", session, "cause", err)
	}
}
