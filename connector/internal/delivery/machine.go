// Package delivery decides what becomes of each message: when it rides a prompt,
// and when it is renewed, acked or left to the broker.
//
// A [Machine] does no I/O of its own and reads no clock. For each thing that happens, its
// owner calls [Machine.Advance], then the method that reports the thing, then
// carries out [Machine.Effects], pulls what [Machine.Intake] allows, and sets a
// timer for [Machine.Deadline].
package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

const (
	// probation is how long another's new session must last, before and after its first turn, to be
	// given a batch. A plugin that has made one for a question of its own deletes it sooner.
	probation = time.Second
	// defaultAckWait paces the checks until a delivery shows the real one.
	defaultAckWait = time.Minute
)

// Config is what a Machine starts with.
type Config struct {
	// NewPromptID mints an id that was never used before.
	NewPromptID func() string
	Save        Save
	HasRole     bool
	// StopGrace delays the ack of a stopped turn, on a host that reports its own
	// shutdown as a user's stop just before it announces it.
	StopGrace time.Duration

	BootPrompt   string
	Quiet, Muted []string
}

// A Machine is the delivery state of one seat. It is not safe for concurrent use.
type Machine struct {
	config  Config
	now     time.Time
	effects []Effect

	started, stopped bool
	linkDown         bool
	ackWait          time.Duration

	// session is the one that the seat drives. While it is busy, or the host is mute, checkAt is when to look at it again.
	session string
	busy    bool
	checkAt time.Time
	// onProbation lasts until probationEnds, or until the end of the turn that runs then.
	onProbation   bool
	probationEnds time.Time
	// muteSince is when the host first failed to answer. It is zero if it has answered since.
	muteSince time.Time
	briefing  []ChannelNote
	briefed   bool

	inbox     inbox
	intake    intake
	attention attention
	tasks     tasks
	boot      string
	// batches has at most one batch for each session. All but the last session's
	// were left behind by a /new.
	batches       []*batch
	closedPrompts recent

	lots        int
	lastFailure turn.Failure
	// refusals counts the latest batches, if the provider has refused them all.
	refusals   int
	retryDelay time.Duration
	retryAt    time.Time
	// news is work that has not been tried yet. It does not wait for retryAt.
	news bool
}

// New returns a machine that takes messages in, and submits nothing before Start.
func New(config Config) *Machine {
	return &Machine{
		config:        config,
		ackWait:       defaultAckWait,
		intake:        intake{more: true, failed: map[string]retry{}},
		boot:          config.BootPrompt,
		inbox:         inbox{handled: recent{limit: rememberedIDs}},
		attention:     newAttention(config.Quiet, config.Muted),
		tasks:         tasks{closed: recent{limit: rememberedIDs}},
		closedPrompts: recent{limit: rememberedPrompts},
	}
}

// Advance sets the time of what is reported next.
func (m *Machine) Advance(now time.Time) { m.now = now }

// Start lets the machine submit. The briefing rides each session's first prompt.
func (m *Machine) Start(briefing []ChannelNote) {
	m.started, m.briefing = true, briefing
}

// Stop releases every batch. The machine starts nothing afterwards.
func (m *Machine) Stop() {
	if m.stopped {
		return
	}
	if unseen := m.inbox.count(func(e *entry) bool { return e.Kind == Channel && !e.Historical }); unseen > 0 {
		m.emit(Dropped{unseen, "the seat is stopping"})
	}
	m.stopped, m.batches = true, nil
}

// Drive moves the seat to a session. A batch in the old one stays with its turn.
// Prompted says that it is another's prompt which has moved it.
func (m *Machine) Drive(session string, prompted bool) {
	m.session, m.busy, m.briefed = session, false, false
	if m.onProbation = prompted; prompted {
		m.probationEnds = m.now.Add(probation)
	}
}

// SessionDeleted releases the session's batch, whose turn can store no result.
func (m *Machine) SessionDeleted(session string) {
	switch b := m.batchIn(session); {
	case b == nil:
	case b.phase == stopping:
		m.settle(b, turn.Stopped)
	case b.phase == running:
		m.boot = cmp.Or(b.boot, m.boot)
		fallthrough
	default:
		m.settle(b, turn.Failed)
	}
	if session == m.session {
		m.Drive("", false)
	}
}

// TurnStarted reports that a session has become busy.
func (m *Machine) TurnStarted(session string) {
	if session == m.session {
		m.busy, m.checkAt, m.probationEnds = true, m.now.Add(m.ackWait/2), time.Time{}
	}
}

// TurnEnded reports the end of a turn, and whether the model has done well in it. What that means
// for a batch, only the host's stored state says.
func (m *Machine) TurnEnded(session string, well bool) {
	if session == m.session {
		if m.busy = false; m.onProbation {
			m.probationEnds = m.now.Add(probation)
		}
		if well {
			m.endBackOff()
		}
	}
	if b := m.batchIn(session); b != nil {
		m.inspect(b, false)
	}
}

// Doubt reports a sign that a session is not in the state that its events told.
func (m *Machine) Doubt(session string) {
	if b := m.batchIn(session); b != nil {
		m.inspect(b, false)
	} else if session == m.session && m.busy {
		m.emit(Inspect{Session: session, Timeout: inspectTimeout(m.ackWait)})
	}
}

// Effects does what has fallen due, and returns all that is to be done, in order.
func (m *Machine) Effects() []Effect {
	if !m.stopped {
		m.followClock()
		m.leaveRequests()
		if m.free() && (m.news || m.retryAt.IsZero()) {
			m.submitWaiting()
			m.leaveRequests()
		}
		m.intake.more = m.intake.more || !m.takesRequests()
	}
	effects := m.effects
	m.effects = nil
	return effects
}

func (m *Machine) followClock() {
	for _, b := range slices.Clone(m.batches) {
		if m.expired(&b.checkAt) {
			m.check(b)
		} else if m.expired(&b.readAt) {
			m.inspect(b, false)
		}
	}
	if !m.busy && m.muteSince.IsZero() {
		m.checkAt = time.Time{}
	}
	if m.expired(&m.checkAt) {
		if m.checkAt = m.now.Add(m.ackWait / 2); m.session != "" && m.batchIn(m.session) == nil {
			m.emit(Inspect{Session: m.session, Routine: true, Timeout: inspectTimeout(m.ackWait)})
		}
	}
	if m.expired(&m.probationEnds) {
		m.onProbation = false
	}
	m.expired(&m.retryAt)
	m.expired(&m.intake.restUntil)
}

// Deadline is when Effects must be called again. It is zero if nothing waits for time.
func (m *Machine) Deadline() (deadline time.Time) {
	if m.stopped {
		return deadline
	}
	await := func(times ...time.Time) {
		for _, t := range times {
			if !t.IsZero() && (deadline.IsZero() || t.Before(deadline)) {
				deadline = t
			}
		}
	}
	await(m.retryAt, m.checkAt, m.probationEnds, m.intake.restUntil)
	for _, b := range m.batches {
		await(b.checkAt, b.readAt)
	}
	for _, e := range m.inbox.entries {
		if e.notBefore.After(m.now) {
			await(e.notBefore)
		}
	}
	return deadline
}

// free tells whether a new batch may open in the driven session.
func (m *Machine) free() bool {
	holds := func(b *batch) bool { return b.session == m.session || b.phase == branching }
	return m.started && !m.stopped && m.session != "" && !m.busy && !m.onProbation && !slices.ContainsFunc(m.batches, holds)
}

func (m *Machine) emit(effect Effect) { m.effects = append(m.effects, effect) }

// expired clears a timer that has fallen due, and reports whether it did. A zero time is no timer.
func (m *Machine) expired(timer *time.Time) bool {
	if timer.IsZero() || m.now.Before(*timer) {
		return false
	}
	*timer = time.Time{}
	return true
}
