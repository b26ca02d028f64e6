package v2

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

const contextHook = "session.context"

type contextMessage struct {
	ID       string        `json:"id,omitempty"`
	Role     script.Role   `json:"role"`
	Content  []contextPart `json:"content"`
	Metadata shape.Object  `json:"metadata,omitzero"`
}

// A contextPart is a text, a tool call or a tool's result.
type contextPart struct {
	Type             string          `json:"type"`
	Text             string          `json:"text,omitempty"`
	ID               string          `json:"id,omitempty"`
	Name             string          `json:"name,omitempty"`
	Input            json.RawMessage `json:"input,omitempty"`
	Result           *contextResult  `json:"result,omitempty"`
	ProviderExecuted *bool           `json:"providerExecuted,omitempty"`
}

type contextResult struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

// failedResult is what the model is told of a call that failed.
type failedResult struct {
	Error   *structuredError `json:"error"`
	Content []textContent    `json:"content"`
}

type contextTool struct {
	Description string          `json:"description"`
	Input       json.RawMessage `json:"input"`
}

// editContext lets the plugins edit the system prompt, the messages and the tools of a model call.
func editContext(t *engine.Turn, hook string, request *script.Request) error {
	if !t.Instance.Hooked(hook) {
		return nil
	}
	payload := struct {
		aboutCall
		System   []textContent          `json:"system"`
		Messages []contextMessage       `json:"messages"`
		Options  map[string]any         `json:"options"`
		Tools    map[string]contextTool `json:"tools"`
	}{callOf(t), api.List(request.System, asText), []contextMessage{}, map[string]any{"maxTokens": 32_000}, map[string]contextTool{}}
	for _, m := range request.Messages {
		payload.Messages = append(payload.Messages, toContext(m, t.Message(m.ID))...)
	}
	for _, tool := range request.Tools {
		payload.Tools[tool.Name] = contextTool{tool.Description, tool.Schema}
	}
	err := turnHook(t, hook, &payload)
	request.System = api.List(payload.System, func(part textContent) string { return part.Text })
	request.Messages = fromContext(payload.Messages)
	offered := request.Tools
	request.Tools = nil
	for _, tool := range offered {
		if edited, kept := payload.Tools[tool.Name]; kept {
			request.Tools = append(request.Tools, script.Tool{Name: tool.Name, Description: edited.Description, Schema: edited.Input})
		}
	}
	return err
}

// toContext shows a message, followed by one for each result of its calls.
func toContext(m script.Message, stored *engine.Message) []contextMessage {
	shown := []contextMessage{{ID: m.ID, Role: m.Role}}
	if m.Text != "" {
		shown[0].Content = []contextPart{{Type: "text", Text: m.Text}}
	}
	if m.Role == script.User || stored == nil {
		shown[0].Metadata = shape.Object{}
		return shown
	}
	for _, call := range stored.Parts {
		if call.Kind != engine.Tool {
			continue
		}
		result := &contextResult{"text", api.JSON(call.Text)}
		if call.Err != nil {
			result = &contextResult{"error", api.JSON(failedResult{describeError(call.Err), []textContent{}})}
		} else if call.Text == noToolOutput {
			result.Value = api.JSON("")
		}
		shown[0].Content = append(shown[0].Content,
			contextPart{Type: "tool-call", ID: call.CallID, Name: call.Tool, Input: call.Input, ProviderExecuted: new(false)})
		shown = append(shown, contextMessage{Role: "tool", Content: []contextPart{
			{Type: "tool-result", ID: call.CallID, Name: call.Tool, Result: result, ProviderExecuted: new(false)},
		}})
	}
	return shown
}

func fromContext(shown []contextMessage) []script.Message {
	results := map[string]*contextResult{}
	for _, m := range shown {
		for _, part := range m.Content {
			results[part.ID] = cmp.Or(part.Result, results[part.ID])
		}
	}
	var messages []script.Message
	for _, m := range slices.DeleteFunc(shown, func(m contextMessage) bool { return m.Role == "tool" }) {
		message := script.Message{ID: m.ID, Role: m.Role}
		var texts []string
		for _, part := range m.Content {
			if part.Type == "text" {
				texts = append(texts, part.Text)
			} else if result := results[part.ID]; part.Type == "tool-call" && result != nil {
				message.Calls = append(message.Calls, result.of(part))
			}
		}
		message.Text = strings.Join(texts, "\n")
		messages = append(messages, message)
	}
	return messages
}

func (r *contextResult) of(call contextPart) script.ToolResult {
	result := script.ToolResult{Name: call.Name, Input: call.Input, Output: string(r.Value), Failed: r.Type == "error"}
	_ = json.Unmarshal(r.Value, &result.Output) // Any value but a string stays JSON.
	result.Output = cmp.Or(result.Output, noToolOutput)
	return result
}
