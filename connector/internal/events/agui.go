package events

import "time"

// The AG-UI events that are published. There is none for user text, tool
// arguments, tool results, steps or usage.
const (
	runStarted    = "RUN_STARTED"
	runFinished   = "RUN_FINISHED"
	runError      = "RUN_ERROR"
	toolCallStart = "TOOL_CALL_START"
	toolCallEnd   = "TOOL_CALL_END"

	textMessage      = "TEXT_MESSAGE"
	reasoningMessage = "REASONING_MESSAGE"
)

// runFailed is all that is said of a failure: a provider's own words can echo the prompt.
const runFailed = "run failed"

// An event is one AG-UI event. Its type says which fields are set.
type event struct {
	Type      string `json:"type"`
	Timestamp int64  `json:"timestamp"`

	ThreadID string `json:"threadId,omitempty"`
	RunID    string `json:"runId,omitempty"`
	Message  string `json:"message,omitempty"`

	MessageID string `json:"messageId,omitempty"`
	Role      string `json:"role,omitempty"`
	Delta     string `json:"delta,omitempty"`

	ToolCallID      string `json:"toolCallId,omitempty"`
	ToolCallName    string `json:"toolCallName,omitempty"`
	ParentMessageID string `json:"parentMessageId,omitempty"`

	Cotal provenance `json:"cotal,omitzero"`
}

// provenance is Cotal's extension: where an event's values came from.
type provenance struct {
	RunIDSource       string `json:"runIdSource,omitempty"`
	ProviderMessageID string `json:"providerMessageId,omitempty"`
	TimestampSource   string `json:"tsSource,omitempty"`
}

// at stamps the event with the host's time, or with the present where the host kept none.
func (e event) at(when time.Time) event {
	if when.IsZero() {
		when, e.Cotal.TimestampSource = time.Now(), "arrival"
	}
	e.Timestamp = when.UnixMilli()
	return e
}

// A group is the events of one record, which no frame may split.
type group struct {
	Thread string  `json:"thread"`
	Run    string  `json:"run"`
	Events []event `json:"events"`
}

func (g group) isEmpty() bool { return len(g.Events) == 0 }

// isText reports whether the group is a whole message, so that its run is well formed without it.
func (g group) isText() bool { return g.Events[0].MessageID != "" }
