package host

import (
	"context"
	"encoding/json"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
)

const (
	v2PromptHook  = "session.prompt"
	v2ContextHook = "session.context"
	v2ShellHook   = "shell.create.before"
)

type v2 struct{}

func (v2) manifest(h *Host) bridge.Manifest {
	manifest := bridge.Manifest{
		Hooks: []bridge.Hook{
			{Name: v2PromptHook, Fields: []string{"sessionID", "messageID", "prompt"}},
			{Name: v2ContextHook, Fields: []string{"sessionID", "model", "system"}},
			{Name: v2ShellHook, Fields: []string{}},
			{Name: toolStartedHook, Fields: []string{"sessionID", "tool"}},
		},
		Events: []string{
			"session.created", "session.deleted", "session.inbox.delivered", "session.step.started", "session.retry.scheduled",
			"session.execution.started", "session.execution.succeeded", "session.execution.failed",
			"session.execution.interrupted", "permission.asked", "permission.replied", "form.created", "form.replied", "form.cancelled",
		},
		Batched: []string{
			"session.execution.started", "session.inbox.delivered", "session.step.started", "session.step.ended",
			"session.text.ended", "session.reasoning.ended",
		},
	}
	if h.topics&Outputs != 0 {
		manifest.Events = append(manifest.Events,
			"session.step.ended", "session.step.failed", "session.text.ended", "session.reasoning.ended",
			"session.tool.input.started", "session.tool.called", "session.tool.success", "session.tool.failed")
	}
	if h.topics&ToolResults != 0 {
		manifest.Hooks = append(manifest.Hooks,
			bridge.Hook{Name: toolFinishedHook, Fields: []string{"sessionID", "tool", "id", "status"}})
	}
	return manifest
}

// v2Payload has the fields of every hook that the seat registers.
type v2Payload struct {
	SessionID, MessageID string
	Prompt               struct{ Text string }
	Model                v2Model
	System               []textPart
	Tool, ID, Status     string
}

func (v2) hook(ctx context.Context, h *Host, call bridge.HookCall) ([]bridge.Edit, error) {
	var p v2Payload
	if err := json.Unmarshal(call.Payload, &p); err != nil {
		return nil, err
	}
	switch call.Name {
	case v2PromptHook:
		prefix, err := h.admit(ctx, Prompt{Session: p.SessionID, ID: p.MessageID, HasText: true})
		if prefix == "" {
			return nil, err
		}
		return []bridge.Edit{{Path: []any{"prompt", "text"}, Value: prefix + p.Prompt.Text}}, nil
	case v2ContextHook:
		return v2Context(ctx, h, p), nil
	case v2ShellHook:
		return h.shellEdits(map[string]string{}, "env"), nil
	case toolStartedHook:
		h.putEnvironment(ctx, p.SessionID)
		h.report(ToolStarted{Session: p.SessionID, Tool: p.Tool})
	case toolFinishedHook:
		h.report(ToolFinished{Session: p.SessionID, Tool: p.Tool, CallID: p.ID, Failed: p.Status == "error"})
	}
	return nil, nil
}

// v2Context comes before each model call, and so before any command that it asks for.
func v2Context(ctx context.Context, h *Host, p v2Payload) (edits []bridge.Edit) {
	h.report(modelSeen(p.SessionID, p.Model.ProviderID, p.Model.ID, p.Model.Variant))
	h.putEnvironment(ctx, p.SessionID)
	system := make([]string, len(p.System))
	for i, part := range p.System {
		system[i] = part.Text
	}
	for i, text := range h.missingParagraphs(ctx, p.SessionID, system) {
		edits = append(edits, bridge.Edit{Path: []any{"system", len(system) + i}, Value: textPart{Type: "text", Text: text}})
	}
	return edits
}
