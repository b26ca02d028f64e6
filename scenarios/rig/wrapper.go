package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/seatcheck/seatcheck/internal/sandbox"
)

// Use is what OpenCode's executable is run for.
type Use string

// The uses. A server that keeps its database outside any agent's folder is a helper, and
// not the seat's host. Whatever is none of the first four counts as the TUI.
const (
	ForVersion Use = "version"
	ForServer  Use = "serve"
	ForHelper  Use = "helper"
	ForModels  Use = "models"
	ForTUI     Use = "tui"
)

// Wrapper is a shell script in the place of opencode. It notes each call, runs
// the scenario's commands for that use, and then becomes the tier's opencode.
type Wrapper struct {
	Path  string
	world *World
}

// wrapperScript takes its folder, the scenario's cases, and the tier's opencode.
const wrapperScript = `#!/bin/sh
case $1 in --version) use=version;; serve|models) use=$1;; *) use=tui;; esac
case $use:$OPENCODE_DB in serve:*/.cotal/opencode/*) ;; serve:*) use=helper;; esac
call=%s/$use.$$
hold() { mkfifo "$call.gate" && read -r _ <"$call.gate"; }
cat "${OPENCODE_DB%%/*}"/serve*.pid >"$call.records" 2>/dev/null
printf '%%s\n' "$@" >"$call.args"
env >"$call.env"
: >"$call.noted"
case $use in
%sesac
exec %s "$@"
`

// Wrap has the seat launch a wrapper. In the commands, `hold` waits for [Call.Release].
func (s *Seat) Wrap(commands map[Use]string) *Wrapper {
	dir := must(os.MkdirTemp(s.Dir, "wrapper"))
	var cases strings.Builder
	for use, command := range commands {
		fmt.Fprintf(&cases, "%s) %s;;\n", use, command)
	}
	wrapper := &Wrapper{Path: filepath.Join(dir, "opencode"), world: s.world}
	wrapped := filepath.Join(s.Dir, BinFolder, "opencode")
	check(sandbox.WriteExecutable(wrapper.Path, fmt.Sprintf(wrapperScript, shellquote.Join(dir), &cases, shellquote.Join(wrapped))))
	s.Env["COTAL_OPENCODE_BIN"] = wrapper.Path
	return wrapper
}

// Call is one run of a wrapper.
type Call struct {
	PID  int
	Args []string
	Env  map[string]string
	// Recorded lists the pids that were on record beside its database when it began.
	Recorded []string

	gate *Pipe
}

// Calls lists the runs for one use so far.
func (w *Wrapper) Calls(use Use) []Call {
	var calls []Call
	dir := filepath.Dir(w.Path)
	for _, entry := range must(os.ReadDir(dir)) {
		name, noted := strings.CutSuffix(entry.Name(), ".noted")
		pid, matches := strings.CutPrefix(name, string(use)+".")
		if !noted || !matches {
			continue
		}
		read := func(part string) string { return string(must(os.ReadFile(filepath.Join(dir, name+part)))) }
		calls = append(calls, Call{
			PID:      must(strconv.Atoi(pid)),
			Args:     strings.Split(strings.TrimSuffix(read(".args"), "\n"), "\n"),
			Env:      parseEnvironment(read(".env")),
			Recorded: strings.Fields(read(".records")),
			gate:     &Pipe{world: w.world, path: filepath.Join(dir, name+".gate")},
		})
	}
	return calls
}

// Await waits for a run for one use.
func (w *Wrapper) Await(use Use) Call {
	w.world.Await("the seat to run opencode for: "+string(use), func() bool { return len(w.Calls(use)) > 0 })
	return w.Calls(use)[0]
}

// Host is the run that serves a seat which has joined, whatever its use seemed to be.
func (w *Wrapper) Host(seat *Seat) Call {
	for _, call := range slices.Concat(w.Calls(ForServer), w.Calls(ForHelper)) {
		if slices.ContainsFunc(call.Args, func(arg string) bool { return strings.TrimPrefix(arg, "--port=") == portOf(seat.Host.URL()) }) {
			return call
		}
	}
	return w.Await(ForServer)
}

// AwaitHold waits until the call has come to its `hold`.
func (c Call) AwaitHold() Call {
	c.gate.world.Await("opencode to reach its gate", c.gate.Reached)
	return c
}

// Release lets the call go on from its `hold`.
func (c Call) Release() { c.AwaitHold().gate.Answer("") }

// parseEnvironment reads what env prints.
func parseEnvironment(printed string) map[string]string {
	variables := map[string]string{}
	for line := range strings.Lines(printed) {
		if name, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "="); ok {
			variables[name] = value
		}
	}
	return variables
}
