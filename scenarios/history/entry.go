package history

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Entry is one thing that happened. Each [Kind] says which fields it sets.
type Entry struct {
	// Step is the entry's index in the history.
	Step int           `json:"step"`
	At   time.Duration `json:"at"`
	Kind Kind          `json:"kind"`
	// Seat names the seat whose link or host this was seen on, or the rival.
	Seat string `json:"seat,omitempty"`

	Message string `json:"message,omitempty"`
	// Sequence tells apart the broker's copies of a message that was published twice.
	Sequence uint64 `json:"sequence,omitempty"`
	// Delivery is the broker's count for that copy, from 1.
	Delivery int `json:"delivery,omitempty"`

	Session string `json:"session,omitempty"`
	// Child is set if Session belongs to a subagent.
	Child  bool   `json:"child,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	Turn   string `json:"turn,omitempty"`
	// Messages are those whose marks a prompt or a model call holds.
	Messages []string `json:"messages,omitempty"`
	Outcome  Outcome  `json:"outcome,omitempty"`

	// Withheld is what a gate or a fault keeps from the seat, if anything.
	Withheld Withheld `json:"withheld,omitempty"`
	// Lasting marks a fault that goes on withholding until healing.
	Lasting bool `json:"lasting,omitempty"`

	// Detail is a word or a short phrase for the reader.
	Detail string `json:"detail,omitempty"`
	// Text is the whole text of a prompt.
	Text    string          `json:"text,omitempty"`
	Subject string          `json:"subject,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
}

// Concerns reports whether the entry is about that message.
func (e Entry) Concerns(message string) bool {
	return e.Message == message || slices.Contains(e.Messages, message)
}

// Outcome is how a turn ended.
type Outcome string

// The outcomes of a turn.
const (
	Finished    Outcome = "finished"
	Stopped     Outcome = "stopped" // by the user
	CutByLength Outcome = "length"
	Failed      Outcome = "failed"
)

// Acks reports whether a batch is to be acked after a turn that ended so.
func (o Outcome) Acks() bool { return o == Finished || o == Stopped || o == CutByLength }

// Withheld is something that the world keeps from a seat.
type Withheld string

// What can be withheld.
const (
	// PromptFate is what becomes of a prompt: it is held up or lost, or its answer is.
	PromptFate Withheld = "prompt"
	// PromptStore is the storing of a prompt that has passed its hooks.
	PromptStore Withheld = "store"
	// TurnEnd is the end of a turn whose last step is stored.
	TurnEnd Withheld = "end"
	// Events are the host's events.
	Events Withheld = "events"
	// IdleEvents are the events from a 1.x session's idle on. Its error comes before that.
	IdleEvents Withheld = "idle-events"
	// StopRecord is the stored trace of how a 1.x turn broke off.
	StopRecord Withheld = "stop-record"
	// Plugin is the loading of the connector's plugin, or of its hooks.
	Plugin Withheld = "plugin"
	// HostCalls are the other calls between the host and the seat, or their true answers.
	HostCalls Withheld = "host-calls"
	// BrokerCalls are some publishes to the broker, or their answers.
	BrokerCalls Withheld = "broker-calls"
)

// Kind is what an entry records.
type Kind string

// What the world does.
const (
	Sent       Kind = "sent"        // Message: a peer published it, the manager offered it, or the user typed it
	LinkCut    Kind = "link-cut"    // Seat
	LinkMended Kind = "link-mended" // Seat
	LinkUp     Kind = "link-up"     // Seat: it opened a connection to the broker
	LinkDown   Kind = "link-down"   // Seat: that connection ended
	BrokerDown Kind = "broker-down" // Detail: Forgetting, or nothing
	BrokerUp   Kind = "broker-up"
	GateHeld   Kind = "gate-held"     // Seat, Withheld, and any Prompt; Detail: the stage
	GateOpened Kind = "gate-released" // Seat, Withheld; Detail: the stage
	Fault      Kind = "fault"         // Seat, Withheld, Lasting; Detail: its name
	Rejected   Kind = "rejected"      // Seat: the user rejected a permission
	Healing    Kind = "healing"       // from here on gates are open, links whole and turns succeed
	Healed     Kind = "healed"        // nothing is pending, or three ack waits have settled nothing
	Note       Kind = "note"          // Detail
)

// A seat's life. All set Seat.
const (
	SeatStarted Kind = "seat-started"
	StopBegan   Kind = "stop-began" // Detail: signal, control or dispose
	SeatCrashed Kind = "seat-crashed"
	SeatExited  Kind = "seat-exited" // Detail: the exit code
	Exposed     Kind = "exposed"     // Text: a planted secret; Detail: InOutput or InShell
)

// What crosses a link to the broker. All set Seat.
const (
	Bound      Kind = "bound"      // Detail: the consumer pulled from, or the channel subscribed to; once per connection
	Delivered  Kind = "delivered"  // Message; Sequence and Delivery if it is durable; Detail: Replayed, Missed or nothing
	Renewed    Kind = "renewed"    // Message, Sequence, Delivery
	Acked      Kind = "acked"      // Message, Sequence, Delivery
	Naked      Kind = "naked"      // Message, Sequence, Delivery
	Terminated Kind = "terminated" // Message, Sequence, Delivery
	Denied     Kind = "denied"     // Detail: what the broker refused, and why
	Presence   Kind = "presence"   // Detail: the status; Payload. A heartbeat that changes nothing is left out
	Published  Kind = "published"  // Subject, Payload: a message or an event frame
	Reported   Kind = "reported"   // Message; Detail: done, blocked, handoff or unconfirmed
)

// What a host does. All set Seat, Session and Child.
const (
	SessionCreated Kind = "session-created"
	SessionDeleted Kind = "session-deleted"
	Submitted      Kind = "submitted"    // Prompt, Messages, Text: a prompt reached the host
	Stored         Kind = "stored"       // Prompt, Messages, Text: as the hooks left it
	Answered       Kind = "answered"     // Prompt; Detail: the HTTP status
	Refused        Kind = "refused"      // Prompt, Detail: the submission failed, or its prompt was cancelled
	TurnStarted    Kind = "turn-started" // Turn
	Carried        Kind = "carried"      // Turn, Messages, Text: a model call, with the prompts that are new to it
	ToolCalled     Kind = "tool-called"  // Turn; Detail: the tool
	Said           Kind = "said"         // Turn, Text: the model's own text
	TurnEnded      Kind = "turn-ended"   // Turn, Outcome
	EndSeen        Kind = "end-seen"     // Detail: the type of an end event that reached the connector
	EnvironmentPut Kind = "environment"  // Detail: the HTTP status
	Unmodelled     Kind = "unmodelled"   // Detail: an operation that the fake answered with 501; no Session
)

// Details that change what an entry means.
const (
	// Forgetting marks the stop of a broker that loses its streams.
	Forgetting = "forgetting"
	// Cancelled marks a refused prompt that was stored and then taken back.
	Cancelled = "cancelled"
	// Replayed marks a delivery from a channel's history.
	Replayed = "history"
	// Missed marks one from there of a post that was made after the seat, in this life, first subscribed.
	Missed = "missed"
	// FramesExcused is the note on a life whose event plane is off, or was made to fail.
	FramesExcused = "no frames are due"
	// InOutput marks a secret that a seat has printed.
	InOutput = "the seat's output"
	// InShell marks a secret that a shell command was given.
	InShell = "a command's environment"
)

// String is the entry in a few words, without its time or seat: "turn-ended t1 s1 finished".
func (e Entry) String() string {
	words := []string{string(e.Kind), e.Message, e.Prompt, e.Turn, e.Session, string(e.Outcome), e.Detail, e.Subject}
	if e.Delivery > 1 {
		words = append(words, fmt.Sprintf("(delivery %d)", e.Delivery))
	}
	if len(e.Messages) > 0 {
		words = append(words, "with", strings.Join(e.Messages, ","))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// GomegaString keeps a failed expectation to one line for each entry.
func (e Entry) GomegaString() string { return fmt.Sprintf("step %d: %s", e.Step, e) }
