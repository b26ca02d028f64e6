package delivery

import (
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// SubmitTimeout is how long the host has to answer a prompt, and to store it.
const SubmitTimeout = 10 * time.Second

const rememberedPrompts = 64

// A batch is all that one prompt carries, from its submission to its settlement.
type batch struct {
	session string
	text    string
	// prompts are the prompt with the text, then any nudges. The turn that carries
	// one of them settles the batch.
	prompts []string
	typed   bool
	// sentAt is when the last of them was sent.
	openedAt, sentAt time.Time

	entries []*entry
	boot    string
	wake    *wake
	task    *task

	unanswered bool
	// refused is a sign that the last prompt was not stored.
	refused bool
	// withdrawn says that the host was asked to take the last prompt back.
	withdrawn bool
	// inspection numbers the latest Inspect. Older reports are out of date.
	inspection int
	revivals   int
	// stopped says that the user stopped the turn, and that checkAt ends the grace.
	stopped bool
	// runsLate says that a turn carries the batch, though it was given up.
	runsLate bool
	// checkAt is zero while a routine check is out.
	checkAt time.Time
}

func (b *batch) rides(prompt string) bool { return slices.Contains(b.prompts, prompt) }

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
	if m.closedPrompts.has(prompt) {
		return "", false
	}
	waiting := m.attention.wake != nil || m.inbox.count(automatic) > 0
	if session != m.session || !m.free() || m.boot != "" || !hasText || !waiting {
		return "", true
	}
	b := &batch{typed: true, prompts: []string{prompt}, sentAt: m.now}
	m.open(b)
	return b.text, true
}

func (m *Machine) submitWaiting() {
	b := &batch{boot: m.boot}
	m.boot = ""
	m.open(b)
	m.send(b, b.text)
}

// open fills a batch with what waits. The boot prompt rides alone.
func (m *Machine) open(b *batch) {
	b.session, b.openedAt = m.session, m.now
	if b.boot == "" {
		b.entries, b.wake = m.inbox.take(), m.attention.takeWake()
		if !b.typed {
			b.task = m.tasks.claim(m.now)
		}
	}
	var briefing []ChannelNote
	if !m.briefed {
		briefing, m.briefed = m.briefing, true
	}
	b.text = frame(briefing, b)
	m.news = false
	m.batches = append(m.batches, b)
	m.renew(b)
}

func (m *Machine) send(b *batch, text string) {
	b.prompts = append(b.prompts, m.config.NewPromptID())
	b.sentAt, b.unanswered, b.refused, b.withdrawn = m.now, true, false, false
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
func (m *Machine) conclude(b *batch, outcome turn.Outcome) {
	switch {
	case b.stopped:
	case outcome == turn.Stopped && m.config.StopGrace > 0:
		b.stopped, b.checkAt = true, m.now.Add(m.config.StopGrace)
	default:
		m.settle(b, outcome)
	}
}

func (m *Machine) settle(b *batch, outcome turn.Outcome) {
	m.batches = slices.DeleteFunc(m.batches, func(open *batch) bool { return open == b })
	for _, prompt := range b.prompts {
		if !b.typed {
			m.closedPrompts.add(prompt)
		}
	}
	m.settleTask(b.task, outcome)
	if outcome != turn.Failed {
		m.endBackOff()
		for _, e := range b.entries {
			m.ack(e)
		}
		return
	}
	m.inbox.release(b.entries)
	m.attention.addWake(b.wake)
	m.backOff()
}

// abandon gives up a batch that no turn has carried.
func (m *Machine) abandon(b *batch) {
	if b.stopped {
		m.settle(b, turn.Stopped)
		return
	}
	m.rememberAbandoned(b)
	if b.boot != "" {
		m.boot = b.boot
	}
	m.briefed = false
	m.settle(b, turn.Failed)
}
