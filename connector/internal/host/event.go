package host

import "github.com/seatcheck/seatcheck/connector/internal/turn"

// An Event is something that happened in OpenCode. Events of every session are
// reported, child sessions too, so an observer picks out those that it follows.
type Event interface{ event() }

// Driven is the seat's first session, and then each top-level one that it moves to. It comes
// before the events of the session's turns.
type Driven struct {
	Session Session
	// Prompted says that another's prompt has moved the seat, as the first one after a /new does.
	Prompted bool
}

// Deleted is the end of a session. If the seat drove it, the one that it drove before is [Driven] next.
type Deleted struct {
	Session string
	// Last says that there is no such session to go back to.
	Last bool
}

// Submitted is a prompt that the seat is about to send.
type Submitted struct{ Session string }

// TurnStarted is a session turning busy.
type TurnStarted struct{ Session string }

// TurnEnded follows each [TurnStarted] once, whether the host's closing event came
// twice, late or never.
type TurnEnded struct {
	Session string
	Outcome turn.Outcome
	// Empty says that no model step of the turn was heard of.
	Empty bool
}

// EndHeard is a closing event that is not known to be a replay. It may belong to
// any turn, or to none. On 1.x a /new counts as one in the session that it leaves.
type EndHeard struct{ Session string }

// Doubt is a closing event that does not fit what went before. [Host.Inspect] tells
// whether the turn is over.
type Doubt struct{ Session string }

// Refused is an error that may mean that a prompt was not stored. 1.x does not say which.
type Refused struct{ Session string }

// Waiting tells whether any session, a subagent's too, now waits for a person.
type Waiting struct{ Waiting bool }

// Retrying is a model call that has failed, and that OpenCode will make again.
type Retrying struct{ Session, Cause string }

// ModelSeen is the provider/model that a prompt uses. Variant may be empty.
type ModelSeen struct{ Session, Model, Variant string }

// ToolStarted is a tool call about to run.
type ToolStarted struct{ Session, Tool string }

// ToolFinished is reported for the topic [ToolResults]. Only 1.x gives a Title, and
// only 2.x reports failures.
type ToolFinished struct {
	Session, Tool, CallID, Title string
	Failed                       bool
}

// Output is reported for the topic [Outputs]. It says that an assistant message has
// begun or completed, or that one of its parts has.
type Output struct{ Session, Step string }

// Unloaded says that OpenCode has disposed of the bridge in the seat's directory.
type Unloaded struct{}

func (Driven) event()       {}
func (Submitted) event()    {}
func (Deleted) event()      {}
func (TurnStarted) event()  {}
func (TurnEnded) event()    {}
func (EndHeard) event()     {}
func (Doubt) event()        {}
func (Refused) event()      {}
func (Waiting) event()      {}
func (Retrying) event()     {}
func (ModelSeen) event()    {}
func (ToolStarted) event()  {}
func (ToolFinished) event() {}
func (Output) event()       {}
func (Unloaded) event()     {}

// A Topic is a kind of event that crosses the bridge only if somebody asks for it.
type Topic int

// The topics.
const (
	Outputs Topic = 1 << iota
	ToolResults
)

// Observe adds an observer, before the server starts. Observers get one event at a
// time, in order. They must not wait, nor call the Host.
func (h *Host) Observe(observer func(Event), topics ...Topic) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.observers = append(h.observers, observer)
	for _, topic := range topics {
		h.topics |= topic
	}
}

// emit needs h.mu, which is what keeps events in order.
func (h *Host) emit(event Event) {
	for _, observer := range h.observers {
		observer(event)
	}
}

func (h *Host) report(event Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.emit(event)
}
