package v1

import (
	"cmp"
	"encoding/json"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// The routes under /tui only publish an event, whether or not a TUI is there to act on it.

func (d *Dialect) tellTUI(in *engine.Instance, kind string, properties any) (any, error) {
	d.Publish(nil, d.event(in.Directory, kind, properties))
	return true, nil
}

type toast struct {
	Title    *string `json:"title,omitempty"`
	Message  string  `json:"message"`
	Variant  string  `json:"variant" shape:"enum=info|success|warning|error"`
	Duration int     `json:"duration,omitempty"`
}

func (d *Dialect) showToast(_ *api.Call, in *engine.Instance, sent toast) (any, error) {
	sent.Duration = cmp.Or(sent.Duration, 5000)
	return d.tellTUI(in, "tui.toast.show", sent)
}

type promptAddition struct {
	Text string `json:"text"`
}

func (d *Dialect) appendPrompt(_ *api.Call, in *engine.Instance, sent promptAddition) (any, error) {
	return d.tellTUI(in, "tui.prompt.append", sent)
}

type sessionChoice struct {
	SessionID string `json:"sessionID" shape:"prefix=ses"`
}

func (d *Dialect) selectSession(_ *api.Call, in *engine.Instance, sent sessionChoice) (any, error) {
	if d.Session(sent.SessionID) == nil {
		return nil, sessionNotFound(sent.SessionID)
	}
	return d.tellTUI(in, "tui.session.select", sent)
}

type commandChoice struct {
	Command string `json:"command"`
}

// tuiCommand serves a route that stands for one of the TUI's commands.
func tuiCommand(name string) handler {
	return inInstance(func(d *Dialect, call *api.Call, in *engine.Instance) (any, error) {
		return d.runTUICommand(call, in, commandChoice{name})
	})
}

func (d *Dialect) runTUICommand(_ *api.Call, in *engine.Instance, sent commandChoice) (any, error) {
	return d.tellTUI(in, "tui.command.execute", struct {
		Command string `json:"command,omitempty"`
	}(sent))
}

// oldCommands maps the names that /tui/execute-command takes to the TUI's own.
var oldCommands = map[string]string{
	"session_new": "session.new", "session_share": "session.share", "session_interrupt": "session.interrupt",
	"session_compact": "session.compact", "agent_cycle": "agent.cycle",
	"messages_first": "session.first", "messages_last": "session.last",
	"messages_page_up": "session.page.up", "messages_page_down": "session.page.down",
	"messages_line_up": "session.line.up", "messages_line_down": "session.line.down",
	"messages_half_page_up": "session.half.page.up", "messages_half_page_down": "session.half.page.down",
}

func (d *Dialect) executeCommand(call *api.Call, in *engine.Instance, sent commandChoice) (any, error) {
	return d.runTUICommand(call, in, commandChoice{oldCommands[sent.Command]})
}

type tuiEvent struct {
	Type       string          `json:"type" shape:"enum=tui.prompt.append|tui.command.execute|tui.toast.show|tui.session.select"`
	Properties json.RawMessage `json:"properties"`
}

func (d *Dialect) publishToTUI(call *api.Call, in *engine.Instance, sent tuiEvent) (any, error) {
	switch sent.Type {
	case "tui.prompt.append":
		return published(d.appendPrompt, call, in)
	case "tui.command.execute":
		return published(d.runTUICommand, call, in)
	case "tui.toast.show":
		return published(d.showToast, call, in)
	default:
		return published(d.selectSession, call, in)
	}
}

// published serves an event's properties as if they had been sent to its own route.
func published[T any](serve func(*api.Call, *engine.Instance, T) (any, error), call *api.Call, in *engine.Instance) (any, error) {
	sent, err := body[struct {
		Properties T `json:"properties"`
	}](call)
	if err != nil {
		return nil, err
	}
	return serve(call, in, sent.Properties)
}
