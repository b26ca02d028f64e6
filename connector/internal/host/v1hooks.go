package host

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
)

const (
	v1PromptHook     = "chat.message"
	v1SystemHook     = "experimental.chat.system.transform"
	v1ShellHook      = "shell.env"
	toolStartedHook  = "tool.execute.before"
	toolFinishedHook = "tool.execute.after"
)

type v1 struct{}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func (v1) manifest(h *Host) bridge.Manifest {
	input, both := []string{"input"}, []string{"input", "output"}
	manifest := bridge.Manifest{
		Hooks: []bridge.Hook{
			{Name: v1PromptHook, Fields: both},
			{Name: v1ShellHook, Fields: input},
			{Name: toolStartedHook, Fields: input},
		},
		Events: []string{
			"session.created", "session.deleted", "session.status", "session.idle", "session.error",
			"message.updated", "permission.asked", "permission.replied", "question.asked", "question.replied", "question.rejected",
		},
		Batched: []string{"session.status", "message.updated", "message.part.updated"},
	}
	if h.persona != "" || len(h.paragraphs) > 0 { // Each model call waits for this one.
		manifest.Hooks = append(manifest.Hooks, bridge.Hook{Name: v1SystemHook, Fields: both})
	}
	if h.topics&Outputs != 0 {
		manifest.Events = append(manifest.Events, "message.part.updated")
	}
	if h.topics&ToolResults != 0 {
		manifest.Hooks = append(manifest.Hooks, bridge.Hook{Name: toolFinishedHook, Fields: both})
	}
	return manifest
}

// v1Payload has the fields of every hook that the seat registers.
type v1Payload struct {
	Input  struct{ SessionID, CallID, Cwd, Tool string }
	Output struct {
		Message struct {
			ID    string
			Model struct{ ProviderID, ModelID, Variant string }
		}
		Parts  []v1PromptPart
		System []string
		Title  string
	}
}

type v1PromptPart struct {
	textPart
	// An ignored part does not reach the model.
	Ignored bool
}

func (v1) hook(ctx context.Context, h *Host, call bridge.HookCall) (edits []bridge.Edit, err error) {
	var payload v1Payload
	if err := json.Unmarshal(call.Payload, &payload); err != nil {
		return nil, err
	}
	input, output := payload.Input, payload.Output
	switch call.Name {
	case v1PromptHook:
		return v1Admit(ctx, h, payload)
	case v1SystemHook:
		for i, text := range h.missingParagraphs(ctx, input.SessionID, output.System) {
			edits = append(edits, bridge.Edit{Path: []any{"output", "system", len(output.System) + i}, Value: text})
		}
	case v1ShellHook:
		shell := Shell{Session: input.SessionID, CallID: input.CallID, Cwd: input.Cwd}
		edits = h.shellEdits(h.additions(ctx, shell), "output", "env")
	case toolStartedHook:
		h.report(ToolStarted{Session: input.SessionID, Tool: input.Tool})
	case toolFinishedHook:
		h.report(ToolFinished{Session: input.SessionID, Tool: input.Tool, CallID: input.CallID, Title: output.Title})
	}
	return edits, nil
}

func v1Admit(ctx context.Context, h *Host, payload v1Payload) ([]bridge.Edit, error) {
	session, message, parts := payload.Input.SessionID, payload.Output.Message, payload.Output.Parts
	text := slices.IndexFunc(parts, func(part v1PromptPart) bool { return part.Type == "text" && !part.Ignored })
	prefix, err := h.admit(ctx, Prompt{Session: session, ID: message.ID, HasText: text >= 0})
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	t := &h.session(session).v1
	t.notes = remember(t.notes, v1Note{id: message.ID, admitted: time.Now().UnixMilli()})
	h.mu.Unlock()
	h.report(modelSeen(session, message.Model.ProviderID, message.Model.ModelID, message.Model.Variant))
	if prefix == "" {
		return nil, nil
	}
	return []bridge.Edit{{Path: []any{"output", "parts", text, "text"}, Value: prefix + parts[text].Text}}, nil
}

func modelSeen(session, provider, model, variant string) ModelSeen {
	if variant == "default" { // OpenCode's word for none.
		variant = ""
	}
	return ModelSeen{Session: session, Model: provider + "/" + model, Variant: variant}
}
