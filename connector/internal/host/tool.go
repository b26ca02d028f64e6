package host

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
)

// A Tool is one that the model sees as Namespace_Name.
type Tool struct {
	Namespace, Name, Description string
	// Schema is the JSON Schema of an object. 1.x does not check arguments against it.
	// 2.x does, and silently drops those that additionalProperties forbids.
	Schema json.RawMessage
	// Run's context ends if the turn is aborted. An error fails the call, not the turn.
	Run func(ctx context.Context, call Call, args json.RawMessage) (string, error)
}

// A Call is one use of a [Tool].
type Call struct {
	Session, CallID string
	// Ask returns nil if OpenCode's rules, or the user, grant the permission.
	Ask func(ctx context.Context, permission, pattern string) error
}

// AddTools offers tools to the model.
func (h *Host) AddTools(tools ...Tool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tools = append(h.tools, tools...)
}

func (h handler) Tool(ctx context.Context, call bridge.ToolCall) (string, error) {
	h.mu.Lock()
	tools := h.tools
	h.mu.Unlock()
	i := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Namespace+"_"+tool.Name == call.Name })
	switch {
	case i < 0:
		return "", fmt.Errorf("the seat has no tool %q", call.Name)
	case h.stopping():
		return "", fmt.Errorf("%s was not run: %w", call.Name, ErrShuttingDown)
	}
	ask := func(ctx context.Context, permission, pattern string) error {
		return h.config.Link.Ask(ctx, bridge.Ask{Serial: call.Serial, Permission: permission, Pattern: pattern})
	}
	return tools[i].Run(ctx, Call{Session: call.Session, CallID: call.CallID, Ask: ask}, call.Input)
}
