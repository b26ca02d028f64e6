package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// Frame is one message of a seat's event plane.
type Frame struct {
	// ID is the envelope's. A publish that is tried again keeps it.
	ID       string  `json:"-"`
	Kind     string  `json:"kind"`
	Protocol string  `json:"protocol"`
	ThreadID string  `json:"threadId"`
	RunID    string  `json:"runId"`
	Epoch    string  `json:"epoch"`
	Seq      int     `json:"seq"`
	Events   []Event `json:"events"`
}

// Event is an AG-UI event, with every field that a seat may publish.
type Event struct {
	Type            string          `json:"type"`
	Timestamp       float64         `json:"timestamp"`
	ThreadID        string          `json:"threadId"`
	RunID           string          `json:"runId"`
	Message         string          `json:"message"`
	MessageID       string          `json:"messageId"`
	Role            string          `json:"role"`
	Delta           string          `json:"delta"`
	ToolCallID      string          `json:"toolCallId"`
	ToolCallName    string          `json:"toolCallName"`
	ParentMessageID string          `json:"parentMessageId"`
	Cotal           json.RawMessage `json:"cotal"`
}

// The events that open and close a run.
const (
	RunStarted  = "RUN_STARTED"
	RunFinished = "RUN_FINISHED"
	RunError    = "RUN_ERROR"
)

// IsFrame reports whether the entry is a publish on its sender's events channel.
func (e Entry) IsFrame() bool {
	_, tail, _ := strings.Cut(e.Subject, ".chat.")
	sender, channel, found := strings.Cut(tail, ".events.")
	return e.Kind == Published && found && sender == channel
}

// ParseFrame reads an envelope. It refuses any key that a frame or an event may not have.
func ParseFrame(payload []byte) (Frame, error) {
	var envelope struct {
		ID    string
		Parts []json.RawMessage
	}
	if err := json.Unmarshal(payload, &envelope); err != nil {
		return Frame{}, err
	}
	if len(envelope.Parts) != 1 {
		return Frame{}, fmt.Errorf("it has %d parts, not one", len(envelope.Parts))
	}
	frame := Frame{ID: envelope.ID}
	decoder := json.NewDecoder(bytes.NewReader(envelope.Parts[0]))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&frame); err != nil {
		return frame, err
	}
	if frame.Kind != "ag-ui.frame" || !strings.HasPrefix(frame.Protocol, "ag-ui/") ||
		frame.ID == "" || frame.ThreadID == "" || frame.RunID == "" || frame.Epoch == "" || len(frame.Events) == 0 {
		return frame, fmt.Errorf("it lacks the kind, protocol, id, thread, run, epoch or events of a frame: %s", envelope.Parts[0])
	}
	return frame, nil
}
