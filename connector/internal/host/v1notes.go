package host

import (
	"slices"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// A v1Note is what a hook or an event has told of a message, and 1.x stores late or never.
type v1Note struct {
	id string
	// admitted is when a prompt passed its hook, or was last found not to be stored, in epoch
	// milliseconds. 1.x files it by the time of its sending.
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

// noteUnstored keeps in mind that no step before a time has seen a prompt.
func (t *v1Turn) noteUnstored(id string, at int64) {
	for i, note := range t.notes {
		if note.id == id && note.admitted != 0 {
			t.notes[i].admitted = max(note.admitted, at)
		}
	}
}

// A v1Announcement is the first event of a message.
type v1Announcement struct {
	id string
	// place is its number in the order of storing, from 1.
	place int
	// idle says that it came while no turn ran.
	idle bool
}

// noteAnnounced takes a message's first event. If that was lost, a later one says nothing of the order.
func (t *v1Turn) noteAnnounced(info v1Info, idle bool) {
	if info.Summary != nil || info.Time.Completed != 0 || t.announcement(info.ID).place != 0 {
		return
	}
	place := 1
	if n := len(t.announced); n > 0 {
		place = t.announced[n-1].place + 1
	}
	t.announced = remember(t.announced, v1Announcement{info.ID, place, idle})
}

// announcement is zero for a message whose first event is not known.
func (t *v1Turn) announcement(id string) v1Announcement {
	if i := slices.IndexFunc(t.announced, func(a v1Announcement) bool { return a.id == id }); i >= 0 {
		return t.announced[i]
	}
	return v1Announcement{}
}

// annotate adds the notes to stored messages.
func (t *v1Turn) annotate(page []message) {
	if len(t.notes) == 0 {
		return
	}
	for i := range page {
		m := &page[i]
		note, parent := t.note(m.id), t.announcement(m.parent)
		m.place, m.parentPlace, m.parentBegan = t.announcement(m.id).place, parent.place, parent.idle
		if m.admitted = note.admitted; m.isStep() {
			m.admitted = t.note(m.parent).admitted
		}
		if m.completed == 0 && m.outcome == "" {
			m.outcome, m.failure = note.outcome, note.failure
		}
	}
}
