package delivery

import (
	"cmp"
	"slices"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

const rememberedAbandoned = 8

// rememberAbandoned keeps a batch that was given up, since the host may yet run its prompt.
func (m *Machine) rememberAbandoned(b *batch) {
	m.abandoned = append(m.abandoned[max(0, len(m.abandoned)+1-rememberedAbandoned):], b)
}

// Taken reports that a running turn has taken a prompt in.
func (m *Machine) Taken(prompt string) {
	for _, b := range m.abandoned {
		if b.prompts[0] == prompt && !m.stopped {
			b.runsLate = true
			m.renewAbandoned()
		}
	}
}

// renewAbandoned keeps from other holders what runs here after all, if the broker has given it back.
func (m *Machine) renewAbandoned() {
	for _, b := range m.abandoned {
		if b.runsLate && b.session == m.session {
			m.renew(&batch{entries: m.waitingOf(b)})
		}
	}
}

// waitingOf lists a batch's messages that wait in the inbox again.
func (m *Machine) waitingOf(b *batch) (waiting []*entry) {
	for _, e := range b.entries {
		if pending := m.inbox.find(e.key); pending != nil && !pending.carried {
			waiting = append(waiting, pending)
		}
	}
	return waiting
}

// settleAbandoned acks the messages of each batch that was given up and has run after all, so
// that they do not run twice. One that another prompt carries by now stays with that.
func (m *Machine) settleAbandoned(session string, outcome turn.Outcome, carried []string) {
	mayBeShutdown := outcome == turn.Stopped && m.config.StopGrace > 0
	for _, b := range m.abandoned {
		b.runsLate = b.runsLate && b.session != session
		if m.stopped || outcome == turn.Failed || mayBeShutdown || !slices.Contains(carried, b.prompts[0]) {
			continue
		}
		for _, e := range b.entries {
			if e = cmp.Or(m.inbox.find(e.key), e); !e.carried && !m.inbox.handled.has(e.key) {
				m.ack(e)
			}
		}
	}
}
