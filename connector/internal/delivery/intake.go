package delivery

import (
	"maps"
	"slices"
	"time"
)

const (
	// aheadBytes is how much may wait for its first turn before the seat takes no more DMs: a few pages.
	aheadBytes = 128 << 10
	// DMs that have failed leave room for others, up to these bounds on all together.
	mostDMs     = 1000
	mostDMBytes = 8 << 20
)

// Intake is what the seat is ready to take from the broker. All else stays there.
type Intake struct {
	DMs int
	// Request says that the seat could start a role request at once.
	Request bool
}

// intake follows the seat's share in the queue of its role.
type intake struct {
	// more says that requests may wait of which the seat has not heard, and gathering that it is asking.
	more, gathering bool
	// A seat whose turns fail leaves requests to other holders until restUntil.
	rest      time.Duration
	restUntil time.Time
	// failed has the requests that have failed here lately, by key.
	failed map[string]retry
	// inboxNext says that requests have crowded others out of the last prompt. Neither kind may starve the other.
	inboxNext bool
}

// Intake says what to pull. It can change with each report.
func (m *Machine) Intake() Intake {
	dm := func(e *entry) bool { return e.Kind == DM }
	ahead := func(e *entry) bool { return dm(e) && !e.carried && e.tries == 0 }
	intake := Intake{Request: m.takesRequests() && !m.intake.gathering}
	if !m.stopped && m.inbox.weight(ahead) < aheadBytes && m.inbox.weight(dm) < mostDMBytes {
		intake.DMs = max(0, min(inboxSize-m.inbox.count(ahead), mostDMs-m.inbox.count(dm)))
	}
	return intake
}

func (m *Machine) takesRequests() bool {
	return m.config.HasRole && m.free() && m.boot == "" && !m.linkDown && m.muteSince.IsZero() && m.intake.restUntil.IsZero()
}

// gather fetches role requests for the next prompt. It reports whether the prompt must wait for them.
func (m *Machine) gather(next plan) bool {
	if in := &m.intake; in.more && !in.gathering && !in.inboxNext && m.takesRequests() && next.shared && next.room.Bytes > 0 {
		in.gathering = true
		// Those that have failed ride alone, so many of them would only be handed back.
		m.emit(Gather{Count: max(1, inboxSize/(1+len(in.failed))), Bytes: next.room.Bytes, AtLeastOne: m.inbox.count(waitingRequest) == 0})
	}
	return m.intake.gathering
}

// Gathered reports that a [Gather] is over.
func (m *Machine) Gathered() { m.intake.more, m.intake.gathering = false, false }

// rememberFailed keeps what is known of a request that goes back to the broker.
func (m *Machine) rememberFailed(e *entry) {
	maps.DeleteFunc(m.intake.failed, func(_ string, r retry) bool { return m.now.Sub(r.failedAt) > branchInterval })
	m.intake.failed[e.key] = e.retry
}

// leaveRequests lets go of the role requests that cannot start now, so that an idle holder gets them.
func (m *Machine) leaveRequests() {
	canStart := m.free() && !m.linkDown
	m.inbox.entries = slices.DeleteFunc(m.inbox.entries, func(e *entry) bool {
		if !waitingRequest(e) {
			return false
		}
		if canStart {
			return !m.held(e) // It may be another holder's by now.
		}
		for _, h := range e.holds {
			if m.now.Before(h.until) {
				m.emit(Return{h.receipt})
			}
		}
		return true
	})
}
