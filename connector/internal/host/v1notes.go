package host

import (
	"slices"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// A v1Note is what a hook or an event has told of a message, and 1.x stores late or never.
type v1Note struct {
	id string
	// admitted is when a prompt passed its hook, in epoch milliseconds. 1.x files it by the time of its sending.
	admitted int64
	// outcome and failure are from a session.error.
	outcome turn.Outcome
	failure turn.Failure
}

// note is the latest one on a message. It is zero if there is none.
func (t *v1Turn) note(id string) v1Note {
	for _, note := range slices.Backward(t.notes) {
		if note.id == id {
			return note
		}
	}
	return v1Note{}
}

// annotate adds the notes to stored messages.
func (t *v1Turn) annotate(page []message) {
	if len(t.notes) == 0 {
		return
	}
	for i := range page {
		m := &page[i]
		note := t.note(m.id)
		if m.admitted = note.admitted; m.isStep() {
			m.admitted = t.note(m.parent).admitted
		}
		if m.completed == 0 && m.outcome == "" {
			m.outcome, m.failure = note.outcome, note.failure
		}
	}
}
