package v2

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

var builtinTools = []string{"edit", "execute", "glob", "grep", "question", "read", "shell", "skill", "subagent", "webfetch", "websearch", "write"}

// noToolOutput is what the model gets for an empty result. Clients and hooks see none.
const noToolOutput = "(no tool output)"

type toolState struct {
	Status   string           `json:"status"`
	Input    json.RawMessage  `json:"input"`
	Content  []textContent    `json:"content,omitempty"`
	Error    *structuredError `json:"error,omitempty"`
	Metadata map[string]any   `json:"metadata,omitzero"`
}

func stateOfCall(call *engine.Part) *toolState {
	state := &toolState{Status: "completed", Input: call.Input, Metadata: call.Metadata}
	switch {
	case call.Ran.IsZero() && call.Ended.IsZero():
		state.Status, state.Input = "streaming", json.RawMessage(`""`)
	case call.Ended.IsZero():
		state.Status, state.Metadata = "running", map[string]any{}
	case call.Err != nil:
		state.Status, state.Error = "error", describeError(call.Err)
	default:
		state.Content = contentOf(call)
	}
	return state
}

func contentOf(call *engine.Part) []textContent {
	if call.Pieces == nil {
		return []textContent{asText(call.Text)}
	}
	return api.List(call.Pieces, asText)
}

func setContent(call *engine.Part, pieces ...string) {
	call.Pieces, call.Text = pieces, strings.Join(pieces, "\n")
}

// callData holds the keys of the events about a tool call.
type callData struct {
	aboutStep
	ID       string           `json:"id"`
	Name     string           `json:"name,omitempty"`
	Text     string           `json:"text,omitempty"`
	Input    json.RawMessage  `json:"input,omitempty"`
	Content  []textContent    `json:"content,omitempty"`
	Error    *structuredError `json:"error,omitempty"`
	Metadata map[string]any   `json:"metadata,omitzero"`
	Executed *bool            `json:"executed,omitempty"`
}

func (d *Dialect) emitTool(s *engine.Step, call *engine.Part, kind string, data callData) {
	data.aboutStep, data.ID = stepOf(s), call.CallID
	d.emit(s.Session, "session.tool."+kind, data)
}

// emitCall ends a call's input. The call is made only if the model's output came to its end.
func (d *Dialect) emitCall(s *engine.Step, call *engine.Part) {
	d.emitTool(s, call, "input.ended", callData{Text: string(call.Input)})
	if s.Message.Finish != engine.FinishTools {
		call.Input = json.RawMessage("{}")
		return
	}
	call.Ran = time.Now()
	d.emitTool(s, call, "called", callData{Input: call.Input, Executed: new(false)})
}

// progress says how a running call is doing. An interrupted call keeps this metadata.
func (d *Dialect) progress(s *engine.Step, call *engine.Part, metadata map[string]any) {
	call.Detail = metadata
	d.emitTool(s, call, "progress", callData{Metadata: metadata})
}

// Progress implements [engine.Dialect].
func (d *Dialect) Progress(s *engine.Step, call *engine.Part, _ string, metadata map[string]any) {
	where := scope(call.Tool == "execute") // Code mode is OpenCode's own, and a plugin's tool is not.
	call.Detail = metadata
	d.Publish(s.Session, d.envelope(s.Session, where, "session.tool.progress", callData{aboutStep: stepOf(s), ID: call.CallID, Metadata: metadata}).event())
}

// RunTool implements [engine.Dialect].
func (d *Dialect) RunTool(s *engine.Step, call *engine.Part) {
	switch err := s.AsError(d.execute(s, call, false)); {
	case err.Interrupted():
	case err != nil && err.Kind == engine.Rejected && s.Instance.Ctx.Err() != nil:
		d.settleCall(s, call, &engine.Error{Kind: locationClosed, Message: "Interaction cancelled because the location shut down"})
	default:
		d.settleCall(s, call, err)
	}
}

func (d *Dialect) settleCall(s *engine.Step, call *engine.Part, err *engine.Error) {
	kind := "success"
	if call.Ended, call.Err = time.Now(), err; err != nil {
		kind, call.Text = "failed", `{"error":`+plainJSON(describeError(err))+`,"content":[]}`
		call.Metadata, _ = call.Detail.(map[string]any)
	}
	if call.Text == "" {
		call.Text = noToolOutput
	}
	state := stateOfCall(call)
	d.emitTool(s, call, kind, callData{Content: state.Content, Error: state.Error, Metadata: state.Metadata, Executed: new(false)})
}

func misuse(format string, args ...any) error {
	return &engine.Error{Kind: toolMisuse, Message: fmt.Sprintf(format, args...)}
}

func (d *Dialect) dispatch(s *engine.Step, call *engine.Part, tool string, input json.RawMessage) error {
	switch tool {
	case "shell":
		return withInput(d.shellTool, s, call, input)
	case "question":
		return withInput(d.questionTool, s, call, input)
	case "subagent":
		return withInput(d.subagentTool, s, call, input)
	}
	return engine.NotModelled(tool)
}

func withInput[T any](run func(*engine.Step, *engine.Part, T) error, s *engine.Step, call *engine.Part, input json.RawMessage) error {
	var decoded T
	if err := shape.Decode(input, &decoded); err != nil {
		mismatch, _ := errors.AsType[*shape.Mismatch](err) // The input is valid JSON.
		return badArguments(call.Tool, input, problem(strings.NewReplacer(`["`, ".", `"]`, "").Replace(mismatch.Path), mismatch.Problem))
	}
	return run(s, call, decoded)
}
