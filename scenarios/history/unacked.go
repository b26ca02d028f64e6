package history

import (
	"slices"
	"time"
)

// dmConsumerLifetime is how long Cotal has the broker keep a DM consumer that nobody pulls from.
const dmConsumerLifetime = 10 * time.Minute

// Unacked lists the owed messages that the broker can still deliver and nobody has acked.
func (h *History) Unacked() []string {
	var names []string
	acked, mailboxes := map[string]bool{}, map[string]mailbox{}
	for _, e := range h.Entries {
		switch {
		case e.Kind == Sent && h.Message(e.Message).Owed:
			names = append(names, e.Message)
		case e.Kind == Acked:
			acked[e.Message] = true
		case e.Kind == BrokerDown && e.Detail == Forgetting:
			names = nil
		case e.Kind == LinkUp && mailboxes[e.Seat].lostBy(e.At):
			names = slices.DeleteFunc(names, func(name string) bool { return h.Message(name).Kind == DM && h.Message(name).To == e.Seat })
		case e.Kind == SeatStarted, e.Kind == LinkDown, e.Kind == Bound && e.Detail == string(DM):
			mailboxes[e.Seat] = mailboxes[e.Seat].after(e)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return acked[name] })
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
