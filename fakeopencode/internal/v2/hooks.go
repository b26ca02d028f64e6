package v2

import (
	"cmp"
	"net/http"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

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

// aboutRequest is the start of the payload of the hooks around the request to a provider.
type aboutRequest struct {
	aboutCall
	Kind string `json:"kind"`
}

// providerRequest stands for the HTTP request that real OpenCode would send.
type providerRequest struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

type responseStatus struct {
	Status int `json:"status"`
}

// httpHook is the payload of session.http.request and session.http.response.
type httpHook struct {
	aboutRequest
	Request  providerRequest `json:"request"`
	Response *responseStatus `json:"response,omitempty"`
}

func requestOf(t *engine.Turn) httpHook {
	id := t.Session.ID
	base := cmp.Or(baseURL(t.Instance, t.Model.Provider), "http://model.invalid")
	return httpHook{aboutRequest{callOf(t), "primary"}, providerRequest{http.MethodPost, base + "/chat/completions", map[string]string{
		"x-opencode-session-id": id, "x-session-affinity": id, "X-Session-Id": id, "x-opencode-session": id,
		"User-Agent": "opencode/latest/" + t.Version + "/cli", "x-opencode-project": t.Instance.ProjectID, "x-opencode-client": "cli",
	}}, nil}
}

// requestHook runs the hooks that precede the request to the provider.
func requestHook(t *engine.Turn) error {
	if len(t.Instance.Plugins) == 0 {
		return nil
	}
	sent := requestOf(t)
	model := struct {
		aboutRequest
		BaseURL string            `json:"baseURL,omitempty"`
		Headers map[string]string `json:"headers"`
	}{sent.aboutRequest, baseURL(t.Instance, t.Model.Provider), sent.Request.Headers}
	if err := turnHook(t, "session.model.request", &model); err != nil {
		return err
	}
	sent.Request.Headers = model.Headers
	return turnHook(t, "session.http.request", &sent)
}

// responseHook shows the plugins the provider's status. The fake only notes a throw here.
func responseHook(t *engine.Turn, status int) {
	const name = "session.http.response"
	if !t.Instance.Hooked(name) {
		return
	}
	answered := requestOf(t)
	answered.Response = &responseStatus{status}
	if err := turnHook(t, name, &answered); err != nil {
		t.Ref(err)
	}
}
