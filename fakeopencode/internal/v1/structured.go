package v1

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// structuredOutput is the tool through which the model gives an answer that a prompt
// wants as JSON.
const structuredOutput = "StructuredOutput"

type outputFormat struct {
	Type       string          `json:"type" shape:"enum=text|json_schema"`
	Schema     json.RawMessage `json:"schema,omitempty"`
	RetryCount *int            `json:"retryCount,omitempty"`
}

// DecodeShape implements [shape.Union].
func (f *outputFormat) DecodeShape(data json.RawMessage) error {
	type plain outputFormat
	if err := shape.Decode(data, (*plain)(f)); err != nil || !f.structured() {
		return err
	}
	return shape.Decode(data, new(struct {
		Schema shape.Object `json:"schema"`
	}))
}

func (f *outputFormat) structured() bool { return f != nil && f.Type == "json_schema" }

func (f *outputFormat) withDefaults() *outputFormat {
	if f.structured() {
		f.RetryCount = cmp.Or(f.RetryCount, new(2))
	}
	return f
}

func (f *outputFormat) offer(tools []script.Tool) []script.Tool {
	if !f.structured() {
		return tools
	}
	return append(tools, script.Tool{Name: structuredOutput, Schema: f.Schema})
}

// unreadable is the answer for a stored prompt that has a format, which OpenCode then
// fails to encode. at is the message's place in the answer.
func unreadable(m *engine.Message, at string) error {
	if m.Kind != engine.User || promptOf(m).format == nil {
		return nil
	}
	format, expected := promptOf(m).format, "OutputFormatText"
	if format.structured() {
		expected = "OutputFormatJsonSchema"
	}
	return badRequest("Body", fmt.Sprintf("Expected %s, got %s\n  at %s[\"info\"][\"format\"]", expected, api.JSON(format), at))
}

func captureOutput(call *engine.Part) {
	call.Title, call.Text, call.Metadata = "Structured Output", "Structured output captured successfully.", map[string]any{"valid": true}
}

// settleOutput gives a finished step its structured answer, or an error for want of one.
func (d *Dialect) settleOutput(s *engine.Step) {
	answer := answerOf(s.Message)
	if !promptOf(answer.parent).format.structured() {
		return
	}
	for _, part := range s.Message.Parts {
		if part.Tool == structuredOutput && part.Err == nil {
			answer.structured = part.Input
		}
	}
	if answer.structured == nil && s.Message.Finish != engine.FinishTools {
		answer.err = &namedError{"StructuredOutputError", errorData{Message: "Model did not produce structured output", Retries: new(0)}}
	}
	if endsTurn(s.Message) {
		d.emitMessage(s.Message)
	}
}

// endsTurn tells whether a finished step has settled a prompt's structured answer.
func endsTurn(m *engine.Message) bool { return answerOf(m).structured != nil || answerOf(m).err != nil }
