package mockmodel

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/realopencode"
)

type completionRequest struct {
	Model    string    `json:"model"`
	Effort   string    `json:"reasoning_effort"`
	Messages []message `json:"messages"`
	Tools    []struct {
		Function struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			Parameters  json.RawMessage `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
}

type message struct {
	Role      string     `json:"role"`
	Content   content    `json:"content"`
	ToolCalls []toolCall `json:"tool_calls"`
	CallID    string     `json:"tool_call_id"`
}

// content is a string, or the texts of a list of parts, one to a line.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	var texts []string
	for _, part := range parts {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	*c = content(strings.Join(texts, "\n"))
	return nil
}

// translate restates the request as the fake would have put it. The wire does
// not say whether a tool failed, and names a variant only by its effort.
func (c completionRequest) translate(header http.Header) script.Request {
	request := script.Request{
		// On 2.x, X-Session-Id holds a subagent's parent. 1.17 sends only that header.
		Session: cmp.Or(header.Get("X-Opencode-Session-Id"), header.Get("X-Session-Id")),
		Parent:  header.Get("X-Parent-Session-Id"),
		Model:   realopencode.ProviderID + "/" + c.Model,
		Variant: c.Effort,
	}
	for _, tool := range c.Tools {
		f := tool.Function
		request.Tools = append(request.Tools, script.Tool{Name: f.Name, Description: f.Description, Schema: f.Parameters})
	}
	results := map[string]*script.ToolResult{}
	for _, m := range c.Messages {
		switch m.Role {
		case "system":
			request.System = append(request.System, string(m.Content))
		case "tool":
			if result := results[m.CallID]; result != nil {
				result.Output = string(m.Content)
			}
		default:
			calls := slices.Grow([]script.ToolResult(nil), len(m.ToolCalls)) // so that the pointers hold
			for i, call := range m.ToolCalls {
				calls = append(calls, script.ToolResult{Name: call.Function.Name, Input: json.RawMessage(call.Function.Arguments)})
				results[call.ID] = &calls[i]
			}
			request.Messages = append(request.Messages, script.Message{Role: script.Role(m.Role), Text: string(m.Content), Calls: calls})
		}
	}
	return request
}

// asksForTitle knows a title request by the opening of its system prompt, since
// a compaction and an agent that is denied everything have no tools either.
func asksForTitle(request script.Request) bool {
	if len(request.Tools) > 0 || len(request.System) == 0 {
		return false
	}
	return strings.HasPrefix(request.System[0], "You are a title generator") ||
		strings.HasPrefix(request.System[0], "You name conversations")
}
