package history

import (
	"slices"
	"time"
)

// dmConsumerLifetime is how long Cotal has the broker keep a DM consumer that nobody pulls from.
const dmConsumerLifetime = 10 * time.Minute

// Unacked lists the owed messages that the broker can still deliver and nobody has acked.
func (h *History) Unacked() []string {
	unacked, _ := h.Unsettled()
	return unacked
}

// Unsettled parts the owed messages that nobody has acked: those that the broker can
// still deliver, and the DMs that went with a consumer which expired between two lives.
func (h *History) Unsettled() (unacked, expired []string) {
	acked, mailboxes := map[string]bool{}, map[string]mailbox{}
	for i := range h.Entries {
		switch e := &h.Entries[i]; {
		case e.Kind == Sent && h.Message(e.Message).Owed:
			unacked = append(unacked, e.Message)
		case e.Kind == Acked:
			acked[e.Message] = true
		case e.Kind == BrokerDown && e.Detail == Forgetting:
			unacked = nil
		case e.Kind == LinkUp && mailboxes[e.Seat].lostBy(e.At):
			unacked = slices.DeleteFunc(unacked, func(name string) bool {
				lost := h.Message(name).Kind == DM && h.Message(name).To == e.Seat
				if lost {
					expired = append(expired, name)
				}
				return lost
			})
		case e.Kind == SeatStarted, e.Kind == LinkDown, e.Kind == Bound && e.Detail == string(DM):
			mailboxes[e.Seat] = mailboxes[e.Seat].after(*e)
		}
	}
	isAcked := func(name string) bool { return acked[name] }
	return slices.DeleteFunc(unacked, isAcked), slices.DeleteFunc(expired, isAcked)
}

// A mailbox follows a seat's DM consumer.
type mailbox struct {
	// left is when the last connection that had bound it ended.
	left           time.Duration
	bound, existed bool
	// known says that the seat has bound it in this life, and so knows where to go on.
	known bool
}

func (m mailbox) after(e Entry) mailbox {
	switch {
	case e.Kind == Bound:
		m.bound, m.existed, m.known = true, true, true
	case m.bound:
		m.bound, m.left = false, e.At
	}
	m.known = m.known && e.Kind != SeatStarted
	return m
}

// lostBy reports a consumer that has expired between two lives. The new one starts after the stream's last DM.
func (m mailbox) lostBy(now time.Duration) bool {
	return m.existed && !m.known && now-m.left >= dmConsumerLifetime
}
