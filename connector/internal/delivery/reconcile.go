package delivery

import (
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// maxRevivals bounds the attempts to run one stored prompt, so that a host that
// runs nothing cannot keep a role request from a healthy holder.
const maxRevivals = 3

// rereadDelay is the wait before a read that has failed is made again.
const rereadDelay = time.Second

// inspectTimeout leaves time to renew after a host that does not answer.
func inspectTimeout(ackWait time.Duration) time.Duration { return min(SubmitTimeout, ackWait/4) }

// check is a batch's routine: make sure that it is still held, then renew it.
func (m *Machine) check(b *batch) {
	if b.phase == stopping {
		m.settle(b, turn.Stopped)
		return
	}
	m.inspect(b, true)
}

func (m *Machine) inspect(b *batch, routine bool) {
	if b.phase != running {
		return
	}
	b.inspection, b.readAt = b.inspection+1, time.Time{}
	inspect := Inspect{
		Session: b.session, Prompt: b.lastPrompt(), Since: b.openedAt,
		Routine: routine, Timeout: inspectTimeout(m.ackWaitOf(b)), serial: b.inspection,
	}
	if len(b.prompts) > 1 {
		inspect.Nudged = b.prompts[0]
	}
	m.emit(inspect)
}

// Inspected reports what an [Inspect] found. The report is nil if the host gave none.
func (m *Machine) Inspected(inspect Inspect, report *turn.Report) {
	if report != nil {
		m.muteSince = time.Time{}
	} else if m.muteSince.IsZero() {
		m.muteSince, m.checkAt = m.now, m.now.Add(rereadDelay)
	}
	b := m.batchIn(inspect.Session)
	if b == nil || b.phase != running {
		return
	}
	if b.lastPrompt() == inspect.Prompt {
		switch {
		case report != nil && report.Stage == turn.Ended:
			m.conclude(b, *report)
		case inspect.serial == b.inspection && !b.unanswered:
			m.reconcile(b, inspect, report)
		}
	}
	if m.batchIn(b.session) == b && b.phase == running && b.checkAt.IsZero() {
		m.renew(b)
	}
}

// hostSilent tells whether the host has been mute for so long that no work may be held for it.
func (m *Machine) hostSilent() bool {
	return !m.muteSince.IsZero() && m.now.Sub(m.muteSince) >= m.ackWait/2
}

// reconcile deals with a batch whose turn, if it has one, has not ended.
func (m *Machine) reconcile(b *batch, inspect Inspect, report *turn.Report) {
	switch {
	case report == nil:
		b.readAt = m.now.Add(rereadDelay)
	case report.Stage == turn.Unread:
	case report.Stage == turn.Missing:
		if b.refused || m.now.Sub(b.sentAt) >= SubmitTimeout {
			m.giveUpLastPrompt(b)
		}
	default:
		b.refused = false
		startedSince := b.session == m.session && m.busy
		// One revival is made at once. A host that needs more gets time to recover.
		if report.Stage == turn.Waiting && !report.Busy && !startedSince && (b.revivals == 0 || inspect.Routine) {
			m.revive(b)
		}
	}
}

// giveUpLastPrompt abandons a batch whose text was never stored. If it was only a
// nudge that was lost, a turn may have taken in the prompt before it meanwhile.
func (m *Machine) giveUpLastPrompt(b *batch) {
	if len(b.prompts) == 1 {
		m.abandon(b)
		return
	}
	m.closedPrompts.add(b.lastPrompt())
	b.prompts, b.refused = b.prompts[:len(b.prompts)-1], false
	m.inspect(b, false)
}

// revive makes a stranded prompt run without showing its text twice.
func (m *Machine) revive(b *batch) {
	if b.revivals++; b.revivals > maxRevivals || m.lapsed(b) {
		m.abandon(b)
		return
	}
	m.send(b, nudge)
}
