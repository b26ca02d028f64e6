package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// Offer returns the built-in tools and the plugins' tools, by name, less those that
// the rules deny outright.
func (t *Turn) Offer(builtin []string) []script.Tool {
	tools := make([]script.Tool, len(builtin))
	for i, name := range builtin {
		tools[i].Name = name
	}
	for _, tool := range t.Instance.Tools() {
		tools = slices.DeleteFunc(tools, func(other script.Tool) bool { return other.Name == tool.Name })
		if !tool.Unlisted {
			tools = append(tools, script.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
		}
	}
	rules := t.Instance.Rules(t.Session, t.Agent)
	tools = slices.DeleteFunc(tools, func(tool script.Tool) bool { return forbids(rules, tool.Name) })
	slices.SortFunc(tools, func(a, b script.Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

// Offered tells whether the model was offered the tool in this step.
func (s *Step) Offered(name string) bool {
	return slices.ContainsFunc(s.Tools, func(tool script.Tool) bool { return tool.Name == name })
}

// ToolServices are what a line lets a plugin's tool do. Invoke may be nil.
type ToolServices struct {
	Authorize func(*Permission) error
	Invoke    plugin.Invoke
}

// CallPlugin runs a plugin's tool and sets the call's result.
func (s *Step) CallPlugin(tool *plugin.Tool, call *Part, input []byte, services ToolServices) error {
	var refusal error
	sent := plugin.Call{Session: s.Session.ID, Message: s.Message.ID, ID: call.CallID, Agent: s.Agent, Input: input}
	sent.Progress = func(title string, metadata map[string]any) {
		s.Lock()
		defer s.Unlock()
		if call.Ended.IsZero() && s.Ctx.Err() == nil {
			s.Dialect.Progress(s, call, title, metadata)
		}
	}
	sent.Ask = func(asked plugin.Permission) error {
		s.Lock()
		defer s.Unlock()
		refusal = services.Authorize(&Permission{
			Session: s.Session, Agent: s.Agent, MessageID: s.Message.ID, CallID: call.CallID,
			Action: asked.Permission, Resources: asked.Patterns, Save: asked.Always, Metadata: asked.Metadata,
		})
		return refusal
	}
	if services.Invoke != nil {
		sent.Invoke = func(tool string, input json.RawMessage) (plugin.Result, error) {
			s.Lock()
			defer s.Unlock()
			return services.Invoke(tool, input)
		}
	}
	result, err := director.Call(s.Ctx, s.Director, func() (plugin.Result, error) { return tool.Execute(s.Ctx, sent) })
	if err != nil {
		return cmp.Or(refusal, err) // A refusal that the tool lets through keeps its meaning.
	}
	call.Text, call.Title, call.Value, call.Metadata = result.Output, result.Title, result.Value, map[string]any{"truncated": false}
	maps.Copy(call.Metadata, result.Metadata)
	return nil
}

// AsError gives any error of a tool call its kind.
func (t *Turn) AsError(err error) *Error {
	if t.Ctx.Err() != nil && t.Stopped() {
		return t.Err
	}
	if known, ok := errors.AsType[*Error](err); ok || err == nil {
		return known
	}
	return &Error{Kind: Thrown, Message: err.Error()}
}

// NotModelled is the error of a built-in tool that the fake offers and cannot run.
func NotModelled(tool string) error {
	return errors.New("fakeopencode does not model the built-in tool " + tool)
}

// ShellTimeout is the milliseconds that a shell tool gives a command by default.
const ShellTimeout = 120_000

// A Command is what a shell step runs.
type Command struct {
	Line string
	Dir  string
	Env  map[string]string
}

// RunCommand runs a command that the script gave. It returns at once when ctx ends.
func (e *Engine) RunCommand(ctx context.Context, s *Session, command Command) (output string, exit int) {
	e.Record(control.Entry{Kind: control.KindShell, Point: control.Point{Session: s.ID, Text: command.Line}, Env: command.Env})
	e.Unlocked(func() { output, exit = e.Shell(ctx, command) })
	return output, exit
}

// RunUserCommand runs a command that a client sent, if the script allows that.
func (e *Engine) RunUserCommand(ctx context.Context, s *Session, command Command) (output string, exit int) {
	const cannotExecute = 126
	if !e.UserShell {
		return "fakeopencode runs a client's command only if its script sets userShell\n", cannotExecute
	}
	return e.RunCommand(ctx, s, command)
}

// AwaitChild waits for a subagent's turn, which an abort of the parent ends too. It
// returns the child's last text.
func (s *Step) AwaitChild(turn *Turn) (string, error) {
	if turn == nil {
		return "", errors.New("the subagent did not run")
	}
	if !s.Await(s.Ctx, turn.Done) {
		turn.Session.Abort(Aborted)
		s.Await(s.Life(), turn.Done)
		return "", context.Canceled
	}
	if turn.Err != nil && turn.Err.Kind != Rejected {
		return "", errors.New(turn.Err.Message)
	}
	return turn.LastText(), nil
}

// LastText is what the model said in the turn's last step.
func (t *Turn) LastText() string {
	if t.Last == nil {
		return ""
	}
	return t.Last.Message.Seen().Text
}
