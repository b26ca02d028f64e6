package v2

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

const (
	noOutput = "(no output)"
	// keptShells is how many ended commands can still be read.
	keptShells = 25
)

type shellInfo struct {
	ID        string         `json:"id"`
	Status    string         `json:"status"`
	Command   string         `json:"command"`
	Cwd       string         `json:"cwd"`
	Shell     string         `json:"shell"`
	File      string         `json:"file"`
	Metadata  map[string]any `json:"metadata"`
	Time      shellTime      `json:"time"`
	PID       int            `json:"pid,omitempty"`
	Exit      *int           `json:"exit,omitempty"`
	directory string
	output    string
}

type shellTime struct {
	Started   int64 `json:"started"`
	Completed int64 `json:"completed,omitempty"`
}

// invocation is the payload of shell.create.before, which names no session.
type invocation struct {
	Command string            `json:"command"`
	Cwd     string            `json:"cwd"`
	Timeout int               `json:"timeout"`
	Shell   string            `json:"shell"`
	Env     map[string]string `json:"env"`
}

// invoke settles what a command gets: the session's environment or else the server's,
// as the plugins edit it.
func (d *Dialect) invoke(ctx context.Context, in *engine.Instance, s *engine.Session, planned invocation) (invocation, error) {
	env := maps.Clone(s.Env)
	if env == nil {
		env = d.Environment()
		if !d.early {
			loopback := cmp.Or(env["NO_PROXY"], env["no_proxy"], "127.0.0.1,localhost,::1")
			env["NO_PROXY"], env["no_proxy"] = loopback, loopback
		}
	}
	env["TERM"], env["OPENCODE_TERMINAL"] = "xterm-256color", "1"
	planned.Shell, planned.Env = cmp.Or(d.Source.Getenv("SHELL"), "/usr/bin/bash"), env
	err := engine.Hook(ctx, in, control.Point{Session: s.ID, Name: "shell.create.before"}, &planned)
	if planned.Env == nil {
		planned.Env = map[string]string{}
	}
	return planned, err
}

func (d *Dialect) createShell(s *engine.Session, planned invocation, metadata map[string]any) *shellInfo {
	id := d.IDs.Ascending("sh")
	info := &shellInfo{
		ID: id, Status: "running", Command: planned.Command, Cwd: planned.Cwd, Shell: planned.Shell, Metadata: metadata,
		File: filepath.Join(d.Source.Getenv("HOME"), ".local/share/opencode/shell", projectID(s.Directory), id+".out"),
		Time: shellTime{Started: time.Now().UnixMilli()}, directory: s.Directory,
	}
	d.announce(s.Directory, "shell.created", map[string]*shellInfo{"info": info})
	// The fake does not learn a command's process id, so its own stands in.
	info.PID = os.Getpid()
	d.shells = append(d.shells, info)
	return info
}

type shellEnd struct {
	ID     string `json:"id"`
	Exit   *int   `json:"exit,omitempty"`
	Status string `json:"status,omitempty"`
}

func (d *Dialect) endShell(info *shellInfo, status, output string, exit *int) {
	info.Status, info.output, info.Exit, info.Time.Completed = status, output, exit, time.Now().UnixMilli()
	d.endedShells = append(d.endedShells[max(len(d.endedShells)+1-keptShells, 0):], info)
	d.shells = slices.DeleteFunc(d.shells, func(other *shellInfo) bool { return other == info })
	d.announce(info.directory, "shell.exited", shellEnd{info.ID, exit, status})
}

// listShells lists the commands that are running.
func (d *Dialect) listShells(_ *api.Call, in *engine.Instance) (any, error) {
	return slices.DeleteFunc(append([]*shellInfo{}, d.shells...), func(info *shellInfo) bool { return info.directory != in.Directory }), nil
}

// readShell pages through a command's output, which the fake has only once the command has ended.
func (d *Dialect) readShell(call *api.Call, _ *engine.Instance) (any, error) {
	q, id := queryOf(call), call.Vars["id"]
	from, limit := q.atLeast("cursor", 0), q.atLeast("limit", 0)
	if q.err != nil {
		return nil, q.err
	}
	for _, info := range slices.Concat(d.shells, d.endedShells) {
		if info.ID == id {
			size := len(info.output)
			from = min(from, size)
			to := min(from+cmp.Or(limit, size), size)
			return shellOutput{Output: info.output[from:to], Cursor: to, Size: size}, nil
		}
	}
	return nil, notFound("Shell", "Shell command not found: "+id, "id", id)
}

func (i invocation) command() engine.Command {
	return engine.Command{Line: i.Command, Dir: i.Cwd, Env: i.Env}
}

// report is a command's output as the model gets it.
func report(output string, exit int) []string {
	if exit == 0 {
		return []string{cmp.Or(output, noOutput)}
	}
	return []string{cmp.Or(output, noOutput), fmt.Sprintf("Exited with code %d", exit)}
}

// shellSchema is as much of the shell tool's schema as the repair of its arguments needs.
const shellSchema = `{"properties":{"timeout":{"type":"integer"}}}`

type shellInput struct {
	Command string `json:"command"`
	Workdir string `json:"workdir,omitempty"`
	Timeout *int   `json:"timeout,omitempty"`
}

func (d *Dialect) shellTool(s *engine.Step, call *engine.Part, input shellInput) error {
	planned, err := d.invoke(s.Ctx, s.Instance, s.Session, invocation{
		Command: input.Command, Cwd: config.Resolve(s.Session.Directory, input.Workdir), Timeout: *cmp.Or(input.Timeout, new(engine.ShellTimeout)),
	})
	if err != nil {
		return err
	}
	if request := s.ShellPermission(call, planned.Command); call.Ask || len(request.Resources) > 0 {
		if err := d.authorize(s, request, call.Ask); err != nil {
			return err
		}
	}
	if input.Workdir != "" {
		if _, err := os.Stat(planned.Cwd); err != nil {
			return &engine.Error{Kind: engine.Thrown, Message: "Working directory does not exist: " + planned.Cwd}
		}
	}
	maps.Copy(planned.Env, map[string]string{
		"AGENT": "1", "AI_AGENT": cmp.Or(planned.Env["AI_AGENT"], "opencode"), "OPENCODE": "1", "OPENCODE_SESSION_ID": s.Session.ID,
	})
	shell := d.createShell(s.Session, planned, map[string]any{"sessionID": s.Session.ID})
	d.progress(s, call, map[string]any{"shellID": shell.ID})
	ctx, cancel := context.WithTimeout(s.Ctx, time.Duration(cmp.Or(planned.Timeout, math.MaxInt32))*time.Millisecond)
	defer cancel()
	output, exit := d.RunCommand(ctx, s.Session, planned.command())
	call.Metadata = map[string]any{"status": "completed", "truncated": false}
	switch {
	case s.Stopped():
		d.endShell(shell, "killed", output, nil)
		d.announce(shell.directory, "shell.deleted", shellEnd{ID: shell.ID})
		return s.Err
	case ctx.Err() != nil:
		d.endShell(shell, "timeout", output, nil)
		call.Metadata["timeout"] = true
		setContent(call, fmt.Sprintf("%s\n\nCommand exceeded timeout of %d ms. Retry with a larger timeout if the command is expected to take longer.",
			cmp.Or(output, noOutput), planned.Timeout), "Timed out before completion")
	default:
		d.endShell(shell, "exited", output, &exit)
		call.Metadata["exit"] = exit
		setContent(call, report(output, exit)...)
		call.Value = api.JSON(map[string]any{"output": output, "exit": exit, "status": "completed", "truncated": false})
	}
	return nil
}
