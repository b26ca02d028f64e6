package delivery

import (
	"slices"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

const rememberedAbandoned = 8

// rememberAbandoned keeps a batch that was given up, since the host may yet run its prompt.
func (m *Machine) rememberAbandoned(b *batch) {
	m.abandoned = append(m.abandoned[max(0, len(m.abandoned)+1-rememberedAbandoned):], b)
}

// settleAbandoned acks the messages of a batch that was given up and has run after all, so
// that they do not run twice. One that another prompt carries by now stays with that.
func (m *Machine) settleAbandoned(outcome turn.Outcome, carried []string) {
	i := slices.IndexFunc(m.abandoned, func(b *batch) bool { return slices.Contains(carried, b.prompts[0]) })
	mayBeShutdown := outcome == turn.Stopped && m.config.StopGrace > 0
	if i < 0 || m.stopped || outcome == turn.Failed || mayBeShutdown {
		return
	}
	for _, e := range m.abandoned[i].entries {
		if pending := m.inbox.find(e.key); pending != nil {
			e = pending
		}
		if !e.carried && !m.inbox.handled.has(e.key) {
			m.ack(e)
		}
	}
	m.abandoned = slices.Delete(m.abandoned, i, i+1)
}
