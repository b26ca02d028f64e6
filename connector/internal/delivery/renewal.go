package delivery

import (
	"slices"
	"time"
)

// A Receipt is one delivery of a durable message.
type Receipt struct {
	// Source names the stored message. Redeliveries have the same one.
	Source string
	// Count is the broker's count of deliveries, from 1.
	Count uint64
	// Behind counts the messages that waited with the broker behind it.
	Behind  uint64
	AckWait time.Duration
	// Age is how much of the ack wait had passed when the machine was told.
	Age time.Duration
	// Handle is for whoever carries out [Ack], [Return] and [Renew]. The machine never calls it.
	Handle interface {
		Ack()
		Return()
		Renew() error
	}
}

// A hold is a delivery, and the time until which the seat can vouch that the broker
// has given the message to nobody else. A renewal names only the message, so a later
// one could extend another holder's claim.
type hold struct {
	receipt *Receipt
	until   time.Time
}

// keep notes a delivery in place of any earlier one of the same stored message.
func (e *entry) keep(receipt *Receipt, now time.Time) {
	e.holds = slices.DeleteFunc(e.holds, func(h *hold) bool { return h.receipt.Source == receipt.Source })
	e.holds = append(e.holds, &hold{receipt, now.Add(receipt.AckWait - receipt.Age)})
}

// Link reports that the link to the broker went down or came back.
func (m *Machine) Link(up bool) {
	m.linkDown = !up
	for _, b := range m.batches {
		if up && b.phase == running {
			b.checkAt = m.now
		}
	}
}

// renew renews what can be vouched for, and sets the batch's next check.
func (m *Machine) renew(b *batch) {
	b.checkAt = m.now.Add(m.ackWaitOf(b) / 2)
	if m.linkDown || m.hostSilent() {
		return
	}
	renew := Renew{SentAt: m.now}
	for h := range b.holds {
		if m.now.Before(h.until) {
			renew.Receipts = append(renew.Receipts, h.receipt)
		}
	}
	if len(renew.Receipts) > 0 {
		m.emit(renew)
	}
}

// Renewed reports that the broker got a [Renew]. One that was only sent proves
// nothing: the link may have been dead already.
func (m *Machine) Renewed(renew Renew) {
	renewed := make(map[string]bool, len(renew.Receipts))
	for _, receipt := range renew.Receipts {
		renewed[receipt.Source] = true
	}
	for _, e := range m.inbox.entries {
		for _, h := range e.holds {
			if until := renew.SentAt.Add(h.receipt.AckWait); renewed[h.receipt.Source] && until.After(h.until) {
				h.until = until
			}
		}
	}
}

// held tells whether the seat can still vouch for a delivery of the entry.
func (m *Machine) held(e *entry) bool {
	return slices.ContainsFunc(e.holds, func(h *hold) bool { return m.now.Before(h.until) })
}

// lapsed tells whether a batch has a role request that may be another holder's by now. It must not begin to run.
func (m *Machine) lapsed(b *batch) bool {
	return slices.ContainsFunc(b.entries, func(e *entry) bool { return e.Kind == Role && !m.held(e) })
}

// ackWaitOf is the shortest ack wait that a batch has to meet.
func (m *Machine) ackWaitOf(b *batch) time.Duration {
	wait := m.ackWait
	for h := range b.holds {
		wait = min(wait, h.receipt.AckWait)
	}
	return wait
}

func (b *batch) holds(yield func(*hold) bool) {
	for _, e := range b.entries {
		for _, h := range e.holds {
			if !yield(h) {
				return
			}
		}
	}
}
