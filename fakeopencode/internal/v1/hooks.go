package v1

import (
	"context"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// hook runs the hooks that point names, and returns the output as they left it.
func hook[T any](ctx context.Context, in *engine.Instance, point control.Point, input any, output T) (T, error) {
	payload := struct {
		Input  any `json:"input"`
		Output T   `json:"output"`
	}{input, output}
	err := engine.Hook(ctx, in, point, &payload)
	return payload.Output, err
}

// stepHook is hook for what a step does.
func stepHook[T any](s *engine.Step, name string, input any, output T) (T, error) {
	point := control.Point{Session: s.Session.ID, Name: name}
	if name == systemHook {
		point.Alias = control.AliasSystem
	}
	return hook(s.Ctx, s.Instance, point, input, output)
}

const systemHook = "experimental.chat.system.transform"

// callInput is the input of the hooks around a model call.
type callInput struct {
	SessionID string        `json:"sessionID"`
	Agent     string        `json:"agent,omitempty"`
	Model     modelInfo     `json:"model"`
	Provider  *providerInfo `json:"provider,omitempty"`
	Message   *userInfo     `json:"message,omitempty"`
}

// messagesHook shows the transcript to the plugins. Their edits do not reach the model.
func messagesHook(s *engine.Step) error {
	const name = "experimental.chat.messages.transform"
	if !s.Instance.Hooked(name) {
		return nil
	}
	before, _ := s.Session.IndexOf(s.Message)
	_, err := stepHook(s, name, struct{}{}, map[string]any{"messages": api.List(s.Session.Messages[:before], withParts)})
	return err
}

// callHooks runs the hooks that precede every attempt at a model call.
func callHooks(s *engine.Step, request *script.Request) error {
	if len(s.Instance.Plugins) == 0 {
		return nil
	}
	provider := findProvider(s.Instance, s.Turn.Model.Provider)
	input := callInput{SessionID: s.Session.ID, Model: provider.Models[s.Turn.Model.ID]}
	system, err := stepHook(s, systemHook, input, struct {
		System []string `json:"system"`
	}{request.System})
	if err != nil {
		return err
	}
	request.System = system.System
	input.Agent, input.Provider, input.Message = s.Agent, &provider, new(promptInfo(answerOf(s.Message).parent))
	if _, err := stepHook(s, "chat.params", input, shape.Object{"maxOutputTokens": api.JSON(32000), "options": api.JSON(struct{}{})}); err != nil {
		return err
	}
	_, err = stepHook(s, "chat.headers", input, map[string]shape.Object{"headers": {}})
	return err
}

// withPromptSystem adds a prompt's own system text to the first system message.
func withPromptSystem(system []string, own string) []string {
	if own != "" && !strings.HasSuffix(system[0], own) {
		system[0] += "\n" + own
	}
	return system
}

func textHook(s *engine.Step, part *engine.Part) error {
	input := map[string]string{"sessionID": s.Session.ID, "messageID": s.Message.ID, "partID": part.ID}
	output, err := stepHook(s, "experimental.text.complete", input, struct {
		Text string `json:"text"`
	}{part.Text})
	part.Text = output.Text
	return err
}
