package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// SubmitTimeout is how long the host has to answer a prompt, and to store it.
const SubmitTimeout = 10 * time.Second

const rememberedPrompts = 64

type phase int

const (
	// running lasts from a batch's submission until the end of its turn is known.
	running phase = iota
	// stopping is the grace after a user's stop, which checkAt ends.
	stopping
	retracting
	branching
)

// A batch is all that one prompt carries, from its submission to its settlement.
type batch struct {
	session string
	// from is the session in which the model has refused it, if it is now tried in a new one.
	from  string
	phase phase
	// prompts are the prompt with the text, then any nudges. The turn that carries
	// the last of them settles the batch.
	prompts []string
	typed   bool
	// sentAt is when the last of them was sent.
	openedAt, sentAt time.Time

	entries []*entry
	boot    string
	wake    *wake
	task    *task
	briefs  bool
	// dropped counts the lost posts that it tells of, and pulled is what its turn has taken with cotal_inbox.
	dropped int
	pulled  []*entry

	unanswered bool
	// refused is a sign that the last prompt was not stored.
	refused bool
	// inspection numbers the latest Inspect. Older reports are out of date.
	inspection int
	revivals   int
	failure    turn.Failure
	// checkAt is zero while a routine check is out. readAt is when to repeat a read that failed.
	checkAt, readAt time.Time
}

func (b *batch) lastPrompt() string { return b.prompts[len(b.prompts)-1] }

func (m *Machine) batchIn(session string) *batch {
	for _, b := range m.batches {
		if b.session == session {
			return b
		}
	}
	return nil
}

// Prompted reports a prompt that the host is about to store. It returns the text to
// put before a typed one. It returns false for a prompt of the seat's that comes
// after its batch was closed, and so must not run.
func (m *Machine) Prompted(session, prompt string, hasText bool) (prefix string, ok bool) {
	if b := m.batchIn(session); b != nil && b.phase == running && b.lastPrompt() == prompt && m.lapsed(b) {
		m.abandon(b)
	}
	if m.closedPrompts.has(prompt) {
		return "", false
	}
	if session != m.session || !m.free() || m.boot != "" || !hasText {
		return "", true
	}
	// What has failed could fail the user's turn, and cannot be taken out of their prompt again.
	next := m.plan(PageSize)
	next.entries = slices.DeleteFunc(next.entries, func(e *entry) bool { return e.tries > 0 })
	if len(next.entries) == 0 && (m.attention.wake == nil || !next.shared) {
		return "", true
	}
	return m.open(&batch{typed: true, prompts: []string{prompt}, sentAt: m.now}, next), true
}

// submitWaiting starts a turn, if there is work for one. The boot prompt rides alone.
func (m *Machine) submitWaiting() {
	b, next := &batch{boot: m.boot}, plan{}
	if b.boot == "" {
		if next = m.plan(PageSize); !next.wakes {
			m.intake.more = m.intake.more && !m.takesRequests() // The open pull will tell.
			return
		}
		if m.gather(next) {
			return
		}
		if b.task = m.tasks.next(m.now); b.task != nil {
			next = m.plan(b.task.fit(m.config.Save))
			b.task.state = claimed
		}
	}
	m.boot = ""
	m.send(b, m.open(b, next))
}

// open fills a batch, and returns its text.
func (m *Machine) open(b *batch, next plan) string {
	b.session, b.openedAt, b.entries, b.briefs = m.session, m.now, next.entries, !m.briefed
	for _, e := range b.entries {
		e.carried = true
	}
	if next.shared {
		b.wake, b.dropped, m.inbox.untold = m.attention.takeWake(), m.inbox.untold, 0
	}
	crowded := m.inbox.count(func(e *entry) bool { return automatic(e) && e.Kind != Role && e.tries == 0 }) > 0
	m.news = false
	m.intake.inboxNext = slices.ContainsFunc(b.entries, func(e *entry) bool { return alone(e) || crowded && e.Kind == Role })
	m.batches = append(m.batches, b)
	m.renew(b)
	return frame(m.takeBriefing(), b)
}

func (m *Machine) takeBriefing() []ChannelNote {
	if m.briefed {
		return nil
	}
	m.briefed = true
	return m.briefing
}

func (m *Machine) send(b *batch, text string) {
	b.prompts = append(b.prompts, m.config.NewPromptID())
	b.sentAt, b.unanswered, b.refused = m.now, true, false
	m.emit(Submit{Session: b.session, Prompt: b.lastPrompt(), Text: text})
}

// Answered reports the host's answer to a [Submit]. A prompt that was not accepted
// may have been stored all the same, so the host's records decide about its batch.
func (m *Machine) Answered(submit Submit, accepted bool) {
	b := m.batchIn(submit.Session)
	if b == nil || b.lastPrompt() != submit.Prompt {
		return
	}
	b.unanswered = false
	if accepted {
		b.task.confirm()
	} else {
		b.refused = true
		m.seal(b.task)
	}
	if b.refused || b.inspection > 0 {
		m.inspect(b, false)
	}
}

// Refused reports that the host turned down some prompt in a session.
func (m *Machine) Refused(session string) {
	if b := m.batchIn(session); b != nil {
		b.refused = true
		m.inspect(b, false)
	}
}

// conclude takes the end of the turn that carried a batch.
func (m *Machine) conclude(b *batch, report turn.Report) {
	switch {
	case report.Outcome == turn.Failed:
		m.fail(b, report)
	case report.Outcome == turn.Stopped && m.config.StopGrace > 0:
		b.phase, b.checkAt, b.readAt = stopping, m.now.Add(m.config.StopGrace), time.Time{}
	default:
		m.settle(b, report.Outcome)
	}
}

func (m *Machine) settle(b *batch, outcome turn.Outcome) {
	m.batches = slices.DeleteFunc(m.batches, func(open *batch) bool { return open == b })
	m.closePrompts(b)
	m.settleTask(b.task, outcome)
	if outcome == turn.Failed {
		m.release(b)
		return
	}
	m.endBackOff()
	for _, e := range b.entries {
		m.ack(e)
	}
	if b.from != "" {
		m.emit(Moved{From: b.from, To: b.session})
	}
}

func (m *Machine) closePrompts(b *batch) {
	for _, prompt := range b.prompts {
		if !b.typed {
			m.closedPrompts.add(prompt)
		}
	}
}

// abandon gives up a batch that no turn has carried.
func (m *Machine) abandon(b *batch) {
	m.boot = cmp.Or(b.boot, m.boot)
	m.closePrompts(b)
	m.fail(b, turn.Report{Failure: turn.Failure{Message: "OpenCode did not run the prompt"}})
}
