// Package delivery decides what becomes of each message: when it rides a prompt,
// and when it is renewed, acked or left to the broker.
//
// A [Machine] does no I/O and reads no clock. For each thing that happens, its
// owner calls [Machine.Advance], then the method that reports the thing, then
// carries out [Machine.Effects] and sets a timer for [Machine.Deadline].
package delivery

import (
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

const (
	firstRetryDelay = time.Second
	maxRetryDelay   = 30 * time.Second
	// defaultAckWait paces the checks until a delivery shows the real one.
	defaultAckWait = time.Minute
)

// Config is what a Machine starts with.
type Config struct {
	// NewPromptID mints an id that was never used before.
	NewPromptID func() string
	// CanWithdraw says that the host can take back a prompt that waits.
	CanWithdraw bool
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

	// session is the one that the seat drives. While it is busy, busyCheck is when
	// to make sure that it still is.
	session   string
	busyCheck time.Time
	briefing  []ChannelNote
	briefed   bool

	inbox     inbox
	attention attention
	tasks     tasks
	boot      string
	// batches has at most one batch for each session. All but the last session's
	// were left behind by a /new.
	batches       []*batch
	closedPrompts recent
	abandoned     []*batch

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
	m.stopped, m.batches, m.busyCheck, m.retryAt = true, nil, time.Time{}, time.Time{}
}

// Drive moves the seat to a session. A batch in the old one stays with its turn.
func (m *Machine) Drive(session string) {
	m.session, m.busyCheck, m.briefed = session, time.Time{}, false
}

// SessionDeleted releases the session's batch, whose turn can store no result.
func (m *Machine) SessionDeleted(session string) {
	if b := m.batchIn(session); b != nil {
		m.abandon(b)
	}
	if session == m.session {
		m.Drive("")
	}
}

// TurnStarted reports that a session has become busy.
func (m *Machine) TurnStarted(session string) {
	if session == m.session && !m.stopped {
		m.busyCheck = m.now.Add(m.ackWait / 2)
	}
}

// TurnEnded reports the end of a turn, and the prompts that it is known to have carried.
func (m *Machine) TurnEnded(session string, outcome turn.Outcome, carried []string) {
	m.settleAbandoned(session, outcome, carried)
	if session == m.session {
		m.busyCheck = time.Time{}
		// 2.x can follow a failure with an empty turn, which proves nothing of the model.
		if outcome != turn.Failed && len(carried) > 0 {
			m.endBackOff()
		}
	}
	b := m.batchIn(session)
	switch {
	case b == nil:
	case slices.ContainsFunc(carried, b.rides):
		m.conclude(b, outcome)
	default:
		m.inspect(b, false)
	}
}

// Doubt reports a sign that a session is not in the state that its events told.
func (m *Machine) Doubt(session string) {
	if b := m.batchIn(session); b != nil {
		m.inspect(b, false)
	} else if session == m.session && m.busy() {
		m.emit(Inspect{Session: session, Timeout: inspectTimeout(m.ackWait)})
	}
}

// Effects does what has fallen due, and returns all that is to be done, in order.
func (m *Machine) Effects() []Effect {
	for _, b := range slices.Clone(m.batches) {
		if m.due(b.checkAt) {
			m.check(b)
		}
	}
	if m.due(m.busyCheck) {
		m.busyCheck = m.now.Add(m.ackWait / 2)
		m.renewAbandoned()
		if m.batchIn(m.session) == nil {
			m.emit(Inspect{Session: m.session, Routine: true, Timeout: inspectTimeout(m.ackWait)})
		}
	}
	if m.due(m.retryAt) {
		m.retryAt = time.Time{}
	}
	if m.free() && m.hasWakingWork() && (m.news || m.retryAt.IsZero()) {
		m.submitWaiting()
	}
	effects := m.effects
	m.effects = nil
	return effects
}

// Deadline is when Effects must be called again. It is zero if nothing waits for time.
func (m *Machine) Deadline() time.Time {
	deadline := earlier(m.retryAt, m.busyCheck)
	for _, b := range m.batches {
		deadline = earlier(deadline, b.checkAt)
	}
	return deadline
}

func (m *Machine) busy() bool { return !m.busyCheck.IsZero() }

// free tells whether a new batch may open in the driven session.
func (m *Machine) free() bool {
	return m.started && !m.stopped && m.session != "" && !m.busy() && m.batchIn(m.session) == nil
}

func (m *Machine) hasWakingWork() bool {
	return m.boot != "" || m.attention.wake != nil || m.tasks.next(m.now) != nil || m.inbox.wakes()
}

func (m *Machine) backOff() {
	m.retryDelay = min(max(2*m.retryDelay, firstRetryDelay), maxRetryDelay)
	m.retryAt = m.now.Add(m.retryDelay)
}

func (m *Machine) endBackOff() { m.retryDelay, m.retryAt = 0, time.Time{} }

func (m *Machine) emit(effect Effect) { m.effects = append(m.effects, effect) }

func (m *Machine) due(t time.Time) bool { return !t.IsZero() && !m.now.Before(t) }

// earlier returns the earlier of two times, where zero is never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
