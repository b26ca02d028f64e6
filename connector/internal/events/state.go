package events

import (
	"errors"
	"slices"
)

// state is what a principal's log amounts to.
type state struct {
	// Epoch names this log as the writer of its threads.
	Epoch string `json:"epoch"`
	// Last is the broker's sequence for the channel's last message, or 0 if none is known.
	Last uint64 `json:"last"`
	// Cursor is in the thread that the seat follows. After a clean stop there is none.
	Cursor cursor `json:"cursor,omitzero"`
	// Frames counts the published frames of each thread.
	Frames map[string]int `json:"frames"`
	// Outbox is what has been mapped, but is not known to be published.
	Outbox []group `json:"outbox,omitempty"`
	// Sealed is the frame at the head of Outbox, which may have been sent.
	Sealed *seal `json:"sealed,omitempty"`
}

// A seal fixes a frame before it is first sent, so that every attempt is the same.
type seal struct {
	ID     string `json:"id"`
	Groups int    `json:"groups"`
	// After is the sequence that the channel's last message must have.
	After uint64 `json:"after"`
}

// A change is one line of the log. Exactly one field is set.
type change struct {
	Mapped *mapping `json:"mapped,omitempty"`
	Sealed *seal    `json:"sealed,omitempty"`
	// Stored is the sequence that the broker gave the sealed frame.
	Stored *uint64 `json:"stored,omitempty"`
	// Moved is where the channel was found to end, instead of where the sealed frame expected it to.
	Moved *uint64 `json:"moved,omitempty"`
	// Unsealed frees a frame that has become too large to send.
	Unsealed bool `json:"unsealed,omitempty"`
	// Skipped drops the head of the outbox, which no frame can hold.
	Skipped bool `json:"skipped,omitempty"`
}

// A mapping moves a cursor and fills the outbox in one write, so that a crash cannot part them.
type mapping struct {
	Cursor cursor  `json:"cursor,omitzero"`
	Groups []group `json:"groups,omitempty"`
}

func (s *state) apply(c change) error {
	switch {
	case c.Mapped != nil && !slices.ContainsFunc(c.Mapped.Groups, group.isEmpty):
		s.Cursor, s.Outbox = c.Mapped.Cursor, append(s.Outbox, c.Mapped.Groups...)
	case c.Sealed != nil && s.Sealed == nil && s.holds(c.Sealed):
		s.Sealed = c.Sealed
	case c.Stored != nil && s.Sealed != nil:
		s.Frames[s.Outbox[0].Thread]++
		s.Last, s.Outbox, s.Sealed = *c.Stored, s.Outbox[s.Sealed.Groups:], nil
	case c.Moved != nil && s.Sealed != nil:
		s.Last, s.Sealed = *c.Moved, &seal{ID: s.Sealed.ID, Groups: s.Sealed.Groups, After: *c.Moved}
	case c.Unsealed && s.Sealed != nil:
		s.Sealed = nil
	case c.Skipped && s.Sealed == nil && len(s.Outbox) > 0:
		s.Outbox = s.Outbox[1:]
	default:
		return errors.New("the entry does not follow from those before it")
	}
	return nil
}

func (s *state) holds(frame *seal) bool { return 0 < frame.Groups && frame.Groups <= len(s.Outbox) }

// check refuses a state from disk that no series of changes leads to.
func (s *state) check() error {
	if s.Epoch == "" || s.Frames == nil || slices.ContainsFunc(s.Outbox, group.isEmpty) ||
		s.Sealed != nil && !s.holds(s.Sealed) {
		return errors.New("the state is incomplete")
	}
	return nil
}

// A head is what the next frame is made from. It shares nothing that a later change alters.
type head struct {
	epoch  string
	seq    int
	last   uint64
	groups []group
	sealed *seal
}

func (s *state) head() head {
	if len(s.Outbox) == 0 {
		return head{}
	}
	return head{epoch: s.Epoch, seq: s.Frames[s.Outbox[0].Thread] + 1, last: s.Last, groups: s.Outbox, sealed: s.Sealed}
}
