package v2

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// toolHook is the payload of tool.execute.before, and the start of that of tool.execute.after.
type toolHook struct {
	Tool string `json:"tool"`
	about
	Agent     string          `json:"agent"`
	MessageID string          `json:"messageID"`
	ID        string          `json:"id"`
	Input     json.RawMessage `json:"input"`
}

// execute runs a call between its hooks. One from code mode may name a tool that is not offered.
func (d *Dialect) execute(s *engine.Step, call *engine.Part, codeMode bool) error {
	before := toolHook{call.Tool, about{s.Session.ID}, s.Agent, s.Message.ID, call.CallID, call.Input}
	tool := s.Instance.FindTool(call.Tool)
	if tool != nil {
		before.Input = repairArguments(tool, call.Input)
	} else if call.Tool == "shell" {
		before.Input = repairArguments(&plugin.Tool{Schema: json.RawMessage(shellSchema)}, call.Input)
	}
	if err := turnHook(s.Turn, "tool.execute.before", &before); err != nil {
		return err
	}
	if before.Input == nil { // A hook has deleted it.
		before.Input = json.RawMessage("null")
	}
	name := before.Tool // A hook may have chosen another tool.
	if tool = s.Instance.FindTool(name); !s.Offered(name) && (!codeMode || tool == nil) {
		return misuse("No tool named %q is currently available. Please use a tool from the available tool list.", name)
	}
	var err error
	if tool == nil {
		err = d.dispatch(s, call, name, before.Input)
	} else {
		err = d.callPlugin(s, tool, call, before.Input)
	}
	failure := s.AsError(err)
	switch {
	case failure == nil:
		return completedHook(s, call, before, tool == nil)
	case failure.Interrupted() || failure.Kind == engine.Rejected && tool == nil || errors.Is(err, plugin.ErrMalformedResult):
		return failure
	}
	return failedHook(s, before, failure)
}

func (d *Dialect) callPlugin(s *engine.Step, tool *plugin.Tool, call *engine.Part, input json.RawMessage) error {
	if err := checkArguments(tool, input); err != nil {
		return err
	}
	invoke := func(name string, input json.RawMessage) (plugin.Result, error) {
		inner := &engine.Part{Kind: engine.Tool, CallID: call.CallID, Tool: name, Input: input}
		err := d.execute(s, inner, true)
		return plugin.Result{Output: inner.Text, Value: inner.Value}, err
	}
	authorize := func(request *engine.Permission) error { return d.authorize(s, request, false) }
	state := stateOf(s.Session)
	state.refusal = nil
	err := s.CallPlugin(tool, call, input, engine.ToolServices{Authorize: authorize, Invoke: invoke})
	if err != nil && state.refusal != nil {
		return state.refusal // A refusal that the tool lets through keeps its meaning.
	}
	return err
}

type toolResult struct {
	Output   json.RawMessage `json:"output,omitempty"`
	Content  resultContent   `json:"content"`
	Metadata map[string]any  `json:"metadata,omitempty"`
}

// resultContent is a list of parts, which a hook may replace with a plain string.
type resultContent []textContent

func (c *resultContent) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = resultContent{asText(text)}
		return nil
	}
	return json.Unmarshal(data, (*[]textContent)(c))
}

func completedHook(s *engine.Step, call *engine.Part, before toolHook, builtin bool) error {
	after := struct {
		toolHook
		Status string     `json:"status"`
		Result toolResult `json:"result"`
	}{before, "completed", toolResult{call.Value, contentOf(call), call.Metadata}}
	if !builtin {
		delete(after.Result.Metadata, "truncated") // A plugin's result is measured after the hook.
	}
	err := turnHook(s.Turn, "tool.execute.after", &after)
	setContent(call, api.List(after.Result.Content, func(part textContent) string { return part.Text })...)
	call.Value, call.Metadata = after.Result.Output, map[string]any{"truncated": false}
	maps.Copy(call.Metadata, after.Result.Metadata)
	return err
}

type toolError struct {
	Tag     string `json:"_tag"`
	Message string `json:"message"`
	// Cause is what the tool threw.
	Cause *thrownError `json:"error,omitempty"`
}

type thrownError struct {
	Message string `json:"message"`
}

func failedHook(s *engine.Step, before toolHook, failure *engine.Error) error {
	after := struct {
		toolHook
		Status string    `json:"status"`
		Error  toolError `json:"error"`
	}{before, "error", toolError{Tag: "Tool.Error", Message: failure.Message}}
	if failure.Kind == engine.Thrown {
		after.Error.Cause = &thrownError{failure.Message}
	}
	return cmp.Or(turnHook(s.Turn, "tool.execute.after", &after), error(failure))
}
