package delivery

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

const (
	firstRetryDelay = time.Second
	maxRetryDelay   = 30 * time.Second
	// branchInterval is how often a message that is refused in any session gets a new one.
	branchInterval = 10 * time.Minute
	// lastingRefusals is how many refusals in a row it takes to doubt the session. Fewer may be the provider's bad moment.
	lastingRefusals = 3
)

// retry is what an entry's failures have taught. A batch that fails twice is halved,
// and so on, until the message that is to blame rides alone.
type retry struct {
	tries    int
	failedAt time.Time
	// lot numbers the entries that ride together. Lot 0 is shared with all that is new.
	lot int
	// notBefore is set for a suspect: a message that fails alone when other turns end well.
	notBefore time.Time
	// branched is when it was last tried in a session of its own.
	branched time.Time
	// kept says that the session holds a failed turn of it.
	kept bool
}

func (b *batch) retries() (all []*retry) {
	for _, e := range b.entries {
		all = append(all, &e.retry)
	}
	if b.wake != nil {
		all = append(all, &b.wake.retry)
	}
	return all
}

// rank puts suspects last. While turns fail, what has been tried least goes first; otherwise the oldest.
func (m *Machine) rank(e *entry) int {
	switch {
	case !e.notBefore.IsZero():
		return math.MaxInt
	case m.retryDelay > 0:
		return e.tries
	}
	return 0
}

// fail takes a batch's prompts out of their session before it settles the batch. Left there, a retry would add a
// copy, and a text that the model refuses would fail every later turn. The first turn that got work done stays.
func (m *Machine) fail(b *batch, report turn.Report) {
	b.phase, b.checkAt, b.readAt, b.failure = retracting, time.Time{}, time.Time{}, report.Failure
	if m.refusals++; !b.failure.Refusal() {
		m.refusals = 0
	}
	if b.from != "" && report.Worked { // The model has taken here what it refused there.
		m.emit(Moved{From: b.from, To: b.session})
		b.from = ""
	}
	kept := report.Worked && !slices.ContainsFunc(b.retries(), func(r *retry) bool { return r.kept })
	if kept || b.typed {
		for _, r := range b.retries() {
			r.kept = r.kept || kept
		}
		m.Retracted(b.session, false)
		return
	}
	m.emit(Retract{Session: b.session, Prompts: b.prompts, Since: b.openedAt, Whole: b.from != ""})
}

// Retracted reports that a [Retract] is over, and whether it has left the session empty.
//
// A provider's refusal does not say whether the batch or the conversation is at fault. So the batch
// is tried in a new session. If it is refused there too, that is deleted and the conversation goes on.
func (m *Machine) Retracted(session string, empty bool) {
	b := m.batchIn(session)
	if b == nil || b.phase != retracting {
		return
	}
	retries := b.retries()
	due := len(retries) == 0 || slices.ContainsFunc(retries, func(r *retry) bool { return m.now.Sub(r.branched) >= branchInterval })
	lasting := m.refusals >= lastingRefusals || b.failure.Status == http.StatusRequestEntityTooLarge
	repeatable := !b.typed && (b.task == nil || !b.task.Once)
	if empty || !b.failure.Refusal() || !lasting || !due || !repeatable || b.from != "" || session != m.session {
		m.settle(b, turn.Failed)
		return
	}
	for _, r := range retries {
		r.branched = m.now
	}
	b.phase = branching
	m.emit(Branch{From: session})
}

// Branched reports the session that a [Branch] has made, and that the seat now drives. It is empty if that failed.
func (m *Machine) Branched(branch Branch, session string) {
	b := m.batchIn(branch.From)
	switch {
	case b == nil || b.phase != branching:
	case session == "", m.lapsed(b):
		m.settle(b, turn.Failed)
	default:
		m.closePrompts(b)
		b.phase, b.from, b.session, b.openedAt, b.prompts, b.revivals = running, b.session, session, m.now, nil, 0
		m.renew(b)
		m.send(b, movedOn+"\n\n"+frame(m.takeBriefing(), b))
	}
}

// release puts the items of a failed batch back in their places. Role requests are
// left to the broker, which may know a holder that does not fail.
func (m *Machine) release(b *batch) {
	failed := Failed{Failure: b.failure}
	if b.from != "" && !b.failure.Refusal() {
		for _, r := range b.retries() {
			r.branched = time.Time{} // The new session has shown nothing.
		}
	}
	var waiting []*entry
	for _, e := range b.entries {
		e.carried, e.treatment, e.tries, e.failedAt = false, wakeSeat, e.tries+1, m.now
		failed.Items, failed.Tries = append(failed.Items, e.Item), max(failed.Tries, e.tries)
		if e.Kind == Role {
			m.inbox.remove(e)
			m.rememberFailed(e)
		} else {
			waiting = append(waiting, e)
		}
	}
	m.emit(failed)
	if failed.Tries > 1 {
		m.halve(waiting)
	}
	// A message that has failed before says nothing new of the seat.
	if len(b.entries) == 0 || slices.ContainsFunc(b.entries, func(e *entry) bool { return e.tries == 1 }) {
		m.intake.rest = doubled(m.intake.rest)
		m.intake.restUntil = m.now.Add(m.intake.rest)
	}
	if b.wake != nil {
		b.wake.tries++
		m.attention.addWake(b.wake)
	}
	// The model may never have seen what its last tool call returned.
	m.inbox.entries = slices.Concat(b.pulled, m.inbox.entries)
	m.inbox.untold += b.dropped
	m.evict()

	m.briefed = m.briefed && !b.briefs
	m.lastFailure, m.retryDelay = b.failure, doubled(m.retryDelay)
	m.retryAt = m.now.Add(m.retryDelay)
}

func (m *Machine) halve(entries []*entry) {
	for i, e := range entries {
		if i == 0 || i == len(entries)/2 {
			m.lots++
		}
		switch e.lot = m.lots; {
		case len(entries) > 1:
			e.branched = time.Time{}
		case m.retryDelay == 0 || !e.notBefore.IsZero():
			e.notBefore = m.now.Add(maxRetryDelay)
		}
	}
}

func doubled(delay time.Duration) time.Duration {
	return min(max(2*delay, firstRetryDelay), maxRetryDelay)
}

func (m *Machine) endBackOff() {
	m.refusals = 0
	m.retryDelay, m.retryAt, m.intake.rest, m.intake.restUntil = 0, time.Time{}, 0, time.Time{}
}

// Trouble says what keeps the seat from its work, in words that any peer may read. It is empty if nothing does.
func (m *Machine) Trouble() (what string, hostSilent bool) {
	failing := m.inbox.count(func(e *entry) bool { return e.tries > 0 })
	switch {
	case m.hostSilent():
		return "OpenCode does not answer", true
	case failing > 0:
		what = count(failing, "message") + " failed, to be tried again"
	case m.retryDelay > 0:
		what = "the last turn failed"
	default:
		return "", false
	}
	if status := m.lastFailure.Status; status != 0 {
		what += fmt.Sprintf(" (the provider answered %d)", status)
	}
	return what, false
}
