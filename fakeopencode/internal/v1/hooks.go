package v1

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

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

const (
	systemHook     = "experimental.chat.system.transform"
	definitionHook = "tool.definition"
	messagesHook   = "experimental.chat.messages.transform"
)

// callInput is the input of the hooks around a model call.
type callInput struct {
	SessionID string        `json:"sessionID"`
	Agent     string        `json:"agent,omitempty"`
	Model     modelInfo     `json:"model"`
	Provider  *providerInfo `json:"provider,omitempty"`
	Message   *userInfo     `json:"message,omitempty"`
}

// stepHooks lets the plugins edit the tools and the messages of a step, once for all its attempts.
func stepHooks(s *engine.Step, request *script.Request) (err error) {
	if s.Attempt > 1 {
		request.Tools, request.Messages = s.Tools, answerOf(s.Message).sent
		return nil
	}
	if s.Instance.Hooked(definitionHook) {
		err = editTools(s, request.Tools)
	}
	if err == nil && s.Instance.Hooked(messagesHook) {
		request.Messages, err = editMessages(s, request.Messages)
	}
	answerOf(s.Message).sent = request.Messages
	return err
}

// editTools asks about all tools at once, as OpenCode does.
func editTools(s *engine.Step, tools []script.Tool) error {
	failures := make([]error, len(tools))
	var all sync.WaitGroup
	for i := range tools {
		all.Add(1)
		s.Go(func() {
			defer all.Done()
			failures[i] = editTool(s, &tools[i])
		})
	}
	s.Unlocked(all.Wait)
	return cmp.Or(failures...)
}

func editTool(s *engine.Step, tool *script.Tool) error {
	edited, err := stepHook(s, definitionHook, map[string]string{"toolID": tool.Name}, struct {
		Description string          `json:"description"`
		Schema      json.RawMessage `json:"jsonSchema,omitempty"`
		Parameters  struct{}        `json:"parameters"` // In OpenCode a schema object, which JSON cannot carry.
	}{Description: tool.Description, Schema: tool.Schema})
	tool.Description, tool.Schema = edited.Description, edited.Schema
	return err
}

// shownMessage is what the model takes from a message that the plugins have edited.
type shownMessage struct {
	Info struct {
		ID   string
		Role script.Role
	}
	Parts []struct {
		Type       engine.PartKind
		Text, Tool string
		Ignored    bool
		State      struct {
			Input                 json.RawMessage
			Status, Output, Error string
		}
	}
}

// editMessages shows the plugins the stored messages, from the first that the model would see.
func editMessages(s *engine.Step, conversation []script.Message) ([]script.Message, error) {
	before, _ := s.Session.IndexOf(s.Message)
	transcript := slices.DeleteFunc(slices.Clone(s.Session.Messages[:before]), func(m *engine.Message) bool { return m.Stranded })
	if len(conversation) > 0 {
		transcript = transcript[max(0, slices.Index(transcript, s.Engine.Message(conversation[0].ID))):]
	}
	output, err := stepHook(s, messagesHook, struct{}{}, shape.Object{"messages": api.JSON(api.List(transcript, withParts))})
	var shown []shownMessage
	if err == nil {
		err = json.Unmarshal(output["messages"], &shown)
	}
	return slices.DeleteFunc(api.Map(shown, shownMessage.seen), func(m script.Message) bool { return m.Text == "" && m.Calls == nil }), err
}

func (m shownMessage) seen() script.Message {
	seen := script.Message{ID: m.Info.ID, Role: m.Info.Role}
	var texts []string
	for _, part := range m.Parts {
		switch state := part.State; {
		case part.Type == engine.Text && !part.Ignored:
			texts = append(texts, part.Text)
		case part.Type == engine.Tool:
			result := script.ToolResult{Name: part.Tool, Input: state.Input, Output: state.Output + state.Error, Failed: state.Status == "error"}
			seen.Calls = append(seen.Calls, result)
		}
	}
	if seen.Text = strings.Join(texts, ""); seen.Role == script.User {
		seen.Text = strings.Join(texts, "\n")
	}
	return seen
}

// callHooks runs the hooks that precede every attempt at a model call.
func callHooks(s *engine.Step, request *script.Request) error {
	if len(s.Instance.Plugins) == 0 {
		return nil
	}
	provider := findProvider(s.Instance, s.Model.Provider)
	input := callInput{SessionID: s.Session.ID, Model: provider.Models[s.Model.ID]}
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
	if own != "" && len(system) > 0 && !strings.HasSuffix(system[0], own) {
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
