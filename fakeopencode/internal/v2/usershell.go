package v2

import (
	"fmt"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

type shellBody struct {
	itemID
	Command string `json:"command"`
}

type shellOutput struct {
	Output    string `json:"output"`
	Cursor    int    `json:"cursor"`
	Size      int    `json:"size"`
	Truncated bool   `json:"truncated"`
}

type shellFields struct {
	Metadata map[string]bool `json:"metadata"`
	ShellID  string          `json:"shellID"`
	Command  string          `json:"command"`
	Status   string          `json:"status"`
	Exit     *int            `json:"exit,omitempty"`
	Output   *shellOutput    `json:"output,omitempty"`
}

// runUserShell runs a user's command, and parks a note of it for the model.
func (d *Dialect) runUserShell(call *api.Call, s *engine.Session, sent shellBody) (any, error) {
	in, err := d.open(call, s.Directory, true)
	if err != nil {
		return nil, err
	}
	if d.Message(sent.ID) != nil {
		return nil, fmt.Errorf("the message %s is already stored", sent.ID)
	}
	planned, err := d.invoke(d.Life(), in, s, invocation{Command: sent.Command, Cwd: s.Directory})
	if err != nil {
		return nil, err
	}
	shell := d.createShell(s, planned, map[string]any{"sessionID": s.ID, "background": true})
	started := d.envelope(s, inside, "session.shell.started", map[string]any{"sessionID": s.ID, "shell": shell})
	if sent.ID != "" {
		started.ID = opencodeid.Event + strings.TrimPrefix(sent.ID, opencodeid.Message)
	}
	d.Publish(s, started.event())
	fields := &shellFields{Metadata: map[string]bool{"background": true}, ShellID: shell.ID, Command: shell.Command, Status: shell.Status}
	m := d.record(s, started, userShell, fields)

	output, exit := d.RunUserCommand(d.Life(), s, planned.command())
	d.endShell(shell, "exited", output, &exit)
	m.Completed, fields.Status, fields.Exit, fields.Output = time.Now(), shell.Status, &exit, &shellOutput{output, len(output), len(output), false}
	d.tell(s, inside, "session.shell.ended", map[string]any{"shell": shell, "output": fields.Output})
	d.Enqueue(d.newSynthetic(s, "", shellNote(shell, output)))
	return nil, nil
}

func shellNote(shell *shellInfo, output string) syntheticPayload {
	return syntheticPayload{
		Text: fmt.Sprintf("The following shell command was executed by the user:\n<shell id=\"%s\" state=\"completed\" command=\"%s\">\n%s\n</shell>",
			shell.ID, shell.Command, strings.Join(report(output, *shell.Exit), "\n\n")),
		Metadata: shape.Object{
			"source": api.JSON("shell"), "shellID": api.JSON(shell.ID), "state": api.JSON("completed"),
			"truncated": api.JSON(false), "exit": api.JSON(shell.Exit),
		},
	}
}
