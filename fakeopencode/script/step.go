package script

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
)

// A Step is one thing that the model does. Exactly one of its actions is set.
type Step struct {
	Text       string    `json:"text,omitempty" jsonschema:"Streams this text."`
	Reasoning  string    `json:"reasoning,omitempty" jsonschema:"Streams this reasoning."`
	Tool       *ToolCall `json:"tool,omitempty" jsonschema:"Calls a tool by name."`
	Shell      string    `json:"shell,omitempty" jsonschema:"Runs this command with the shell tool."`
	Permission string    `json:"permission,omitempty" jsonschema:"Asks the user's permission for this command, then runs it with the shell tool."`
	Subagent   *Subagent `json:"subagent,omitempty" jsonschema:"Runs a turn in a child session."`
	Fail       *Failure  `json:"fail,omitempty" jsonschema:"Fails the model call as a provider would."`
	Length     bool      `json:"length,omitempty" jsonschema:"Stops the model call at its output limit."`
	Hold       string    `json:"hold,omitempty" jsonschema:"Parks the stream under this name until it is released or the turn is aborted."`

	Parallel bool `json:"parallel,omitempty" jsonschema:"Puts this tool call in the same model call as the one before it."`
}

// A ToolCall names a tool and its arguments.
type ToolCall struct {
	Name string `json:"name" jsonschema:"The tool's name as the model sees it."`
	// Input is anything that encodes as JSON. Nil is an empty object.
	Input any `json:"input,omitempty" jsonschema:"The tool's arguments."`
}

// A Subagent is a call of the tool that runs a child session.
type Subagent struct {
	Prompt      string `json:"prompt" jsonschema:"The child session's prompt."`
	Agent       string `json:"agent,omitempty" jsonschema:"The child's agent; general by default."`
	Description string `json:"description,omitempty" jsonschema:"Names the child session; subtask by default."`
}

// maxRetryAfter is the longest wait, in seconds, that both lines keep to.
const maxRetryAfter = 15 * 60

// A Failure is an HTTP error from the model's provider. OpenCode retries 408, 409, 429
// and every status from 500 up.
type Failure struct {
	Status     int     `json:"status" jsonschema:"The provider's HTTP status, 400 to 599."`
	Message    string  `json:"message,omitempty" jsonschema:"The provider's message."`
	Times      int     `json:"times,omitempty" jsonschema:"In a script, fails this many attempts and then goes on to the next step; 0 fails all."`
	RetryAfter float64 `json:"retryAfter,omitempty" jsonschema:"The seconds that the provider asks to wait. 1.x waits just that long, and 2.x at least that long."`
}

// RetryAfterHeader is the provider's Retry-After header, where it sends one.
func (f Failure) RetryAfterHeader() string { return strconv.FormatFloat(f.RetryAfter, 'f', -1, 64) }

// RetryDelay is RetryAfter in whole milliseconds, rounded up as OpenCode does.
func (f Failure) RetryDelay() time.Duration {
	return time.Duration(math.Ceil(f.RetryAfter*1000)) * time.Millisecond
}

// Reason is the provider's message, or a stock one.
func (f Failure) Reason() string { return cmp.Or(f.Message, "scripted failure") }

// Body is the provider's answer, in OpenAI's form.
func (f Failure) Body() string {
	message, _ := json.Marshal(f.Reason()) // A string always encodes.
	return `{"error":{"message":` + string(message) + `}}`
}

// Retryable tells whether OpenCode tries the call again.
func (f Failure) Retryable() bool {
	return f.Status == 408 || f.Status == 409 || f.Status == 429 || f.Status >= 500
}

// Call returns the tool call that the step makes on OpenCode's line 1 or 2, which
// name their built-in tools differently. It is nil for other steps.
func (s Step) Call(line int) *ToolCall {
	shell, subagent, agentKey := "shell", "subagent", "agent"
	if line == 1 {
		shell, subagent, agentKey = "bash", "task", "subagent_type"
	}
	switch {
	case s.Tool != nil && s.Tool.Input == nil:
		return &ToolCall{Name: s.Tool.Name, Input: struct{}{}}
	case s.Shell != "" || s.Permission != "":
		return &ToolCall{Name: shell, Input: map[string]string{"command": cmp.Or(s.Shell, s.Permission)}}
	case s.Subagent != nil:
		return &ToolCall{Name: subagent, Input: map[string]string{
			"prompt":      s.Subagent.Prompt,
			"description": cmp.Or(s.Subagent.Description, "subtask"),
			agentKey:      cmp.Or(s.Subagent.Agent, "general"),
		}}
	}
	return s.Tool
}

func (s Step) callsTool() bool {
	return s.Tool != nil || s.Shell != "" || s.Permission != "" || s.Subagent != nil
}

// Validate reports what is wrong with the step.
func (s Step) Validate() error {
	actions := 0
	for _, set := range []bool{
		s.Text != "", s.Reasoning != "", s.Tool != nil, s.Shell != "", s.Permission != "",
		s.Subagent != nil, s.Fail != nil, s.Length, s.Hold != "",
	} {
		if set {
			actions++
		}
	}
	switch {
	case actions != 1:
		return fmt.Errorf("a step has exactly one of text, reasoning, tool, shell, permission, subagent, fail, length and hold; this has %d", actions)
	case s.Tool != nil && s.Tool.Name == "":
		return errors.New("a tool call needs a name")
	case s.Tool != nil:
		if _, err := json.Marshal(s.Tool.Input); err != nil {
			return fmt.Errorf("the tool's input is not JSON: %w", err)
		}
	case s.Subagent != nil && s.Subagent.Prompt == "":
		return errors.New("a subagent needs a prompt")
	case s.Fail != nil && (s.Fail.Status < 400 || s.Fail.Status > 599):
		return fmt.Errorf("a failure's status is 400 to 599, not %d", s.Fail.Status)
	case s.Fail != nil && s.Fail.Times < 0:
		return errors.New("times cannot be negative")
	case s.Fail != nil && !(s.Fail.RetryAfter >= 0 && s.Fail.RetryAfter <= maxRetryAfter):
		return fmt.Errorf("retryAfter is 0 to %d seconds, not %v", maxRetryAfter, s.Fail.RetryAfter)
	}
	return nil
}
