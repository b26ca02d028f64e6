package delivery

import (
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// maxRevivals bounds the attempts to run one stored prompt, so that a host that
// runs nothing cannot keep a role request from a healthy holder.
const maxRevivals = 3

// inspectTimeout leaves time to renew after a host that does not answer.
func inspectTimeout(ackWait time.Duration) time.Duration { return min(SubmitTimeout, ackWait/4) }

// check is a batch's routine: make sure that it is still held, then renew it.
func (m *Machine) check(b *batch) {
	if b.stopped {
		m.settle(b, turn.Stopped)
		return
	}
	b.checkAt = time.Time{}
	m.inspect(b, true)
}

func (m *Machine) inspect(b *batch, routine bool) {
	if !b.stopped {
		m.emit(m.inspection(b, routine))
	}
}

func (m *Machine) inspection(b *batch, routine bool) Inspect {
	b.inspection++
	return Inspect{
		Session: b.session, Prompt: b.lastPrompt(), Since: b.openedAt,
		Routine: routine, Timeout: inspectTimeout(m.ackWaitOf(b)), serial: b.inspection,
	}
}

// Inspected reports what an [Inspect] found. The report is nil if the host gave none.
func (m *Machine) Inspected(inspect Inspect, report *turn.Report) {
	b := m.batchIn(inspect.Session)
	if b == nil || b.stopped {
		return
	}
	if b.lastPrompt() == inspect.Prompt {
		switch {
		case report != nil && report.Stage == turn.Ended:
			m.conclude(b, report.Outcome)
		case inspect.serial == b.inspection && !b.unanswered:
			m.reconcile(b, inspect, report)
		}
	}
	if m.batchIn(b.session) == b && b.checkAt.IsZero() {
		m.renew(b)
	}
}

// reconcile deals with a batch whose turn, if it has one, has not ended.
func (m *Machine) reconcile(b *batch, inspect Inspect, report *turn.Report) {
	switch {
	case report == nil:
		if b.refused {
			m.giveUpLastPrompt(b)
		}
	case report.Stage == turn.Missing && b.withdrawn && m.mayRevive(b):
		b.prompts = nil
		m.send(b, b.text)
	case report.Stage == turn.Missing:
		if b.refused || b.withdrawn || m.due(b.sentAt.Add(SubmitTimeout)) {
			m.giveUpLastPrompt(b)
		}
	default:
		b.refused = false
		startedSince := b.session == m.session && m.busy()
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

// revive makes a stranded prompt run without showing its text twice. A typed
// prompt and a task cannot be submitted again, so they get a nudge on any host.
func (m *Machine) revive(b *batch) {
	b.revivals++
	switch {
	case m.config.CanWithdraw && !b.typed && b.task == nil:
		withdrawal := m.inspection(b, false)
		withdrawal.Withdraw, b.withdrawn = true, true
		m.emit(withdrawal)
	case m.mayRevive(b):
		m.send(b, nudge)
	default:
		m.abandon(b)
	}
}

// mayRevive is false in a session that the user has left: the retry goes to the new one.
func (m *Machine) mayRevive(b *batch) bool {
	return b.revivals <= maxRevivals && b.session == m.session
}
