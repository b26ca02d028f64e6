package v2

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type shellInfo struct {
	ID       string         `json:"id"`
	Status   string         `json:"status"`
	Command  string         `json:"command"`
	Cwd      string         `json:"cwd"`
	Shell    string         `json:"shell"`
	File     string         `json:"file"`
	Metadata map[string]any `json:"metadata"`
	Time     shellTime      `json:"time"`
	PID      int            `json:"pid,omitempty"`
	Exit     *int           `json:"exit,omitempty"`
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
func (d *Dialect) invoke(ctx context.Context, in *engine.Instance, s *engine.Session, command string) (invocation, error) {
	env := maps.Clone(s.Env)
	if env == nil {
		env = d.Environment()
	}
	env["TERM"], env["OPENCODE_TERMINAL"] = "xterm-256color", "1"
	planned := invocation{command, s.Directory, 120_000, cmp.Or(d.Source.Getenv("SHELL"), "/usr/bin/bash"), env}
	err := engine.Hook(ctx, in, control.Point{Session: s.ID, Name: "shell.create.before"}, &planned)
	if planned.Env == nil {
		planned.Env = map[string]string{}
	}
	return planned, err
}

func (d *Dialect) createShell(s *engine.Session, planned invocation, metadata map[string]any) shellInfo {
	id := d.IDs.Ascending("sh")
	info := shellInfo{
		ID: id, Status: "running", Command: planned.Command, Cwd: planned.Cwd, Shell: planned.Shell, Metadata: metadata,
		File: filepath.Join(d.Source.Getenv("HOME"), ".local/share/opencode/shell", projectID(s.Directory), id+".out"),
		Time: shellTime{Started: time.Now().UnixMilli()},
	}
	d.announce(s.Directory, "shell.created", map[string]shellInfo{"info": info})
	return info
}

type shellEnd struct {
	ID     string `json:"id"`
	Exit   *int   `json:"exit,omitempty"`
	Status string `json:"status,omitempty"`
}

type shellInput struct {
	Command string `json:"command"`
}

func (d *Dialect) shellTool(s *engine.Step, call *engine.Part, input shellInput) error {
	planned, err := d.invoke(s.Ctx, s.Instance, s.Session, input.Command)
	if err != nil {
		return err
	}
	if err := d.authorize(s, s.ShellPermission(call, planned.Command), call.Ask); err != nil {
		return err
	}
	maps.Copy(planned.Env, map[string]string{"AGENT": "1", "AI_AGENT": "opencode", "OPENCODE": "1", "OPENCODE_SESSION_ID": s.Session.ID})
	shell := d.createShell(s.Session, planned, map[string]any{"sessionID": s.Session.ID})
	d.progress(s, call, map[string]any{"shellID": shell.ID})
	output, exit := d.RunCommand(s.Ctx, s.Session, engine.Command{Line: planned.Command, Dir: planned.Cwd, Env: planned.Env})
	if s.Stopped() {
		d.announce(s.Session.Directory, "shell.exited", shellEnd{ID: shell.ID, Status: "killed"})
		d.announce(s.Session.Directory, "shell.deleted", shellEnd{ID: shell.ID})
		return s.Err
	}
	d.announce(s.Session.Directory, "shell.exited", shellEnd{shell.ID, &exit, "exited"})
	call.Text, call.Metadata = cmp.Or(output, "(no output)"), map[string]any{"status": "completed", "truncated": false, "exit": exit}
	if exit != 0 {
		call.Text += fmt.Sprintf("\nExited with code %d", exit)
	}
	return nil
}
