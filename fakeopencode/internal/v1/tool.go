package v1

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

var builtinTools = []string{"bash", "edit", "glob", "grep", "question", "read", "skill", "task", "todowrite", "webfetch", "write"}

type toolState struct {
	Status   string          `json:"status"`
	Input    json.RawMessage `json:"input"`
	Raw      *string         `json:"raw,omitempty"`
	Output   *string         `json:"output,omitempty"`
	Error    string          `json:"error,omitempty"`
	Title    *string         `json:"title,omitempty"`
	Metadata map[string]any  `json:"metadata,omitzero"`
	Time     *partTime       `json:"time,omitempty"`
}

func stateOfCall(call *engine.Part) *toolState {
	if call.Ran.IsZero() {
		return &toolState{Status: "pending", Input: json.RawMessage("{}"), Raw: new("")}
	}
	state := &toolState{Status: "running", Input: call.Input, Metadata: call.Metadata, Time: &partTime{call.Ran.UnixMilli(), engine.Millis(call.Ended)}}
	switch {
	case call.Ended.IsZero() && (call.Title != "" || call.Tool == "task" && call.Metadata != nil):
		state.Title = &call.Title
	case call.Ended.IsZero():
	case call.Err != nil:
		state.Status, state.Error = "error", call.Err.Message
	default:
		state.Status, state.Output, state.Title = "completed", &call.Text, &call.Title
	}
	return state
}

type toolInput struct {
	Tool      string          `json:"tool"`
	SessionID string          `json:"sessionID"`
	CallID    string          `json:"callID"`
	Args      json.RawMessage `json:"args,omitempty"`
}

// RunTool implements [engine.Dialect]. An aborted call is announced only when its step
// is closed.
func (d *Dialect) RunTool(s *engine.Step, call *engine.Part) {
	if lower := strings.ToLower(call.Tool); !s.Offered(call.Tool) && s.Offered(lower) {
		call.Tool = lower
	} else if !s.Offered(call.Tool) {
		invalidate(s, call)
	}
	err := s.AsError(d.execute(s, call))
	if s.Stopped() {
		return
	}
	d.running(s, call)
	if call.Ended = time.Now(); err != nil {
		call.Err, call.Text = err, ""
	}
	d.emitPart(s.Message, call)
}

// running announces, once, that a call runs.
func (d *Dialect) running(s *engine.Step, call *engine.Part) {
	if call.Ran.IsZero() {
		call.Ran = time.Now()
		d.emitPart(s.Message, call)
	}
}

// Progress implements [engine.Dialect].
func (d *Dialect) Progress(s *engine.Step, call *engine.Part, title string, metadata map[string]any) {
	call.Title, call.Metadata = title, metadata
	d.emitPart(s.Message, call)
}

// settleCalls ends the calls that an abort or a rejection left open.
func (d *Dialect) settleCalls(s *engine.Step) {
	for _, call := range s.Message.Parts {
		if call.Kind != engine.Tool || !call.Ended.IsZero() {
			continue
		}
		call.Ran, call.Ended = cmp.Or(call.Ran, time.Now()), time.Now()
		// Only a command that was killed has a result.
		if call.Tool != "bash" || call.Text == "" {
			metadata := map[string]any{"interrupted": true}
			maps.Copy(metadata, call.Metadata)
			call.Err, call.Metadata = &engine.Error{Kind: engine.Aborted, Message: "Tool execution aborted"}, metadata
		}
		d.emitPart(s.Message, call)
	}
}

// invalidate turns the call of an unknown tool into a call of the tool "invalid".
func invalidate(s *engine.Step, call *engine.Part) {
	names := append(api.Map(s.Tools, func(tool script.Tool) string { return tool.Name }), "invalid")
	slices.Sort(names)
	problem := fmt.Sprintf("Model tried to call unavailable tool '%s'. Available tools: %s.", call.Tool, strings.Join(names, ", "))
	call.Tool, call.Input = "invalid", api.JSON(map[string]string{"tool": call.Tool, "error": problem})
}

func (d *Dialect) execute(s *engine.Step, call *engine.Part) error {
	input := toolInput{Tool: call.Tool, SessionID: s.Session.ID, CallID: call.CallID}
	before, err := stepHook(s, "tool.execute.before", input, struct {
		Args json.RawMessage `json:"args"`
	}{call.Input})
	if err != nil {
		return err
	}
	call.Input = before.Args // OpenCode stores the very object that the hook edits.
	if err := d.dispatch(s, call, before.Args); err != nil {
		return err
	}
	input.Args = before.Args
	after, err := stepHook(s, "tool.execute.after", input, struct {
		Title    string         `json:"title"`
		Output   string         `json:"output"`
		Metadata map[string]any `json:"metadata"`
	}{call.Title, call.Text, call.Metadata})
	if err != nil {
		call.Metadata = nil // It is part of the result, which is lost.
		return err
	}
	call.Title, call.Text, call.Metadata = after.Title, after.Output, after.Metadata
	return nil
}

func (d *Dialect) dispatch(s *engine.Step, call *engine.Part, args json.RawMessage) error {
	d.running(s, call)
	if tool := s.Instance.FindTool(call.Tool); tool != nil {
		authorize := func(request *engine.Permission) error { return d.authorize(s, call, request) }
		return s.CallPlugin(tool, call, args, engine.ToolServices{Authorize: authorize})
	}
	switch call.Tool {
	case "bash":
		return withArgs(d.bash, s, call, args)
	case "task":
		return withArgs(d.task, s, call, args)
	case "question":
		return withArgs(d.ask, s, call, args)
	case "todowrite":
		return withArgs(d.writeTodos, s, call, args)
	case structuredOutput:
		captureOutput(call)
		return nil
	case "invalid":
		return withArgs(invalid, s, call, args)
	}
	return engine.NotModelled(call.Tool)
}

func withArgs[T any](run func(*engine.Step, *engine.Part, T) error, s *engine.Step, call *engine.Part, args json.RawMessage) error {
	var decoded T
	if err, wrong := errors.AsType[*shape.Mismatch](shape.Decode(args, &decoded)); wrong {
		return toolFailure("The %s tool was called with invalid arguments: SchemaError(%s).\nPlease rewrite the input so it satisfies the expected schema.", call.Tool, err.WithValue())
	}
	return run(s, call, decoded)
}

func invalid(_ *engine.Step, call *engine.Part, args struct {
	Error string `json:"error"`
}) error {
	call.Title, call.Metadata = "Invalid Tool", map[string]any{"truncated": false}
	call.Text = "The arguments provided to the tool are invalid: " + args.Error
	return nil
}
