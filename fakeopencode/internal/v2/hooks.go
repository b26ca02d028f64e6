package v2

import (
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

const contextHook = "session.context"

// turnHook runs the hooks of that name for what a turn does.
func turnHook[T any](t *engine.Turn, name string, payload *T) error {
	point := control.Point{Session: t.Session.ID, Name: name}
	if name == contextHook {
		point.Alias = control.AliasSystem
	}
	return engine.Hook(t.Ctx, t.Instance, point, payload)
}

func (d *Dialect) promptHook(m *engine.Message) error {
	sent := detailOf(m).fields.(userPayload)
	payload := struct {
		about
		MessageID string        `json:"messageID"`
		Prompt    promptContent `json:"prompt"`
		Metadata  shape.Object  `json:"metadata,omitzero"`
		Delivery  string        `json:"delivery"`
	}{about{m.Session.ID}, m.ID, sent.promptContent, sent.Metadata, itemOf(m).Delivery}
	point := m.Point("")
	point.Name, point.Alias = "session.prompt", control.AliasPrompt
	in := d.Open(m.Session.Directory)
	in.Await(d.Life(), "a prompt")
	err := engine.Hook(d.Life(), in, point, &payload)
	m.Text, detailOf(m).fields, detailOf(m).queued = payload.Prompt.Text, userPayload{payload.Prompt, payload.Metadata}, payload.Delivery == queue
	return err
}

// aboutCall is the start of the payload of the hooks around a model call.
type aboutCall struct {
	about
	Agent string        `json:"agent"`
	Model *api.ModelRef `json:"model"`
}

func callOf(t *engine.Turn) aboutCall {
	return aboutCall{about{t.Session.ID}, t.Agent, api.RefOf(t.Model)}
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func asText(text string) textContent { return textContent{"text", text} }

type contextMessage struct {
	ID      string        `json:"id,omitempty"`
	Role    script.Role   `json:"role"`
	Content []textContent `json:"content"`
}

type contextTool struct {
	Description string `json:"description"`
	Input       any    `json:"input"`
}

// editContext lets the plugins edit the system prompt and take tools away. Their edits
// to the messages do not reach the model.
func editContext(t *engine.Turn, request *script.Request) error {
	if !t.Instance.Hooked(contextHook) {
		return nil
	}
	payload := struct {
		aboutCall
		System   []textContent          `json:"system"`
		Messages any                    `json:"messages"`
		Options  map[string]any         `json:"options"`
		Tools    map[string]contextTool `json:"tools"`
	}{callOf(t), api.List(request.System, asText), nil, map[string]any{"maxTokens": 32_000}, map[string]contextTool{}}
	payload.Messages = api.List(request.Messages, func(m script.Message) contextMessage {
		return contextMessage{m.ID, m.Role, []textContent{asText(m.Text)}}
	})
	for _, tool := range request.Tools {
		payload.Tools[tool.Name] = contextTool{tool.Description, tool.Schema}
	}
	err := turnHook(t, contextHook, &payload)
	request.System = api.List(payload.System, func(part textContent) string { return part.Text })
	request.Tools = slices.DeleteFunc(request.Tools, func(tool script.Tool) bool {
		_, kept := payload.Tools[tool.Name]
		return !kept
	})
	return err
}

func requestHook(t *engine.Turn) error {
	const name = "session.model.request"
	if !t.Instance.Hooked(name) {
		return nil
	}
	return turnHook(t, name, &struct {
		aboutCall
		Kind    string            `json:"kind"`
		BaseURL string            `json:"baseURL,omitempty"`
		Headers map[string]string `json:"headers"`
	}{callOf(t), "primary", baseURL(t.Instance, t.Model.Provider), map[string]string{"x-opencode-session-id": t.Session.ID}})
}
