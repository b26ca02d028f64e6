package host

import (
	"slices"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// A message is a stored message, as far as it tells of turns.
type message struct {
	id, parent string
	kind       messageKind
	// created and completed are epoch milliseconds.
	created, completed int64
	// outcome is how the turn ended if this was its last message. It is empty for one
	// that cannot be the last of a turn that ended well or was stopped.
	outcome turn.Outcome
	failure turn.Failure
	records []Record

	// On 1.x, lastPart is an id that sorts by time. admitted is when a prompt, or the
	// parent of a step, passed the seat's hook, or 0.
	lastPart string
	admitted int64
	// place and parentPlace number it and its parent in the order in which 1.x stored them, or are 0.
	place, parentPlace int
	// parentBegan says that its parent was stored in an idle session, and so began a turn.
	parentBegan bool
	// compacts marks a 1.x prompt with which OpenCode starts a compaction in the middle
	// of a turn, and summary the step of any compaction.
	compacts, summary bool
}

func (m message) isStep() bool { return m.kind == stepMessage }

func (m message) partOfATurn() bool { return m.kind != otherMessage && m.kind != promptMessage }

func (m message) hasFailure() bool { return m.failure != turn.Failure{} }

func (m message) callsATool() bool {
	return slices.ContainsFunc(m.records, func(r Record) bool { return r.Kind == ToolRecord })
}

// newest finds the first match among messages that are newest first. It is zero if there is none.
func newest(messages []message, match func(message) bool) message {
	if i := slices.IndexFunc(messages, match); i >= 0 {
		return messages[i]
	}
	return message{}
}

type messageKind int

const (
	otherMessage messageKind = iota
	promptMessage
	// takenMessage is a 2.x prompt. It is listed as a step takes it in, which may be
	// long before that step's own message.
	takenMessage
	stepMessage
	// endMessage is the mark with which 2.x closes a turn.
	endMessage
)

// A fate is what the messages say of a prompt. If its stage is Running, the outcome
// is the one that holds should the session be idle.
type fate struct {
	stage   turn.Stage
	outcome turn.Outcome
	// early says that the prompt's own event, which may yet change the outcome, has not come.
	early bool
}
