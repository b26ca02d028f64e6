package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// Point is the prompt as gates and faults see it.
func (m *Message) Point(stage control.Stage) control.Point {
	return control.Point{Stage: stage, Session: m.Session.ID, Prompt: m.ID, Text: m.Text}
}

// Admit takes a prompt through its hooks, which may edit it, and into the inbox.
func (e *Engine) Admit(prompt *Message, hooks func() error) error {
	e.Record(control.Entry{Kind: control.KindReceived, Point: prompt.Point("")})
	err := hooks()
	if err == nil && e.Pass(e.Life(), prompt.Point(control.StageStore)) != control.Pass {
		err = errors.New("a staged failure to store the prompt")
	}
	if err == nil && prompt.Session.forgotten {
		err = errors.New("the fake was reset")
	}
	if err != nil {
		e.Record(control.Entry{Kind: control.KindRefused, Point: prompt.Point(""), Error: err.Error()})
		return err
	}
	s := prompt.Session
	prompt.Stranded = s.Turn != nil && e.Strikes(control.StrandedPrompt, prompt.Point(""))
	e.Record(control.Entry{Kind: control.KindStored, Point: prompt.Point("")})
	e.Enqueue(prompt)
	if s.ended && e.Strikes(control.ReplayedEnd, prompt.Point("")) {
		e.Dialect.ReplayEnd(s)
	}
	return nil
}

// Enqueue puts a message into the inbox, past hooks, gates and faults.
func (e *Engine) Enqueue(m *Message) {
	m.Session.Inbox = append(m.Session.Inbox, m)
	if e.messages[m.ID] == nil {
		e.messages[m.ID] = m
	}
	e.Dialect.Stored(m)
}

// Pending tells whether the prompt is still in the inbox.
func (m *Message) Pending() bool { return slices.Contains(m.Session.Inbox, m) }

// Cancel withdraws a pending prompt.
func (e *Engine) Cancel(prompt *Message) {
	s := prompt.Session
	s.Inbox = slices.DeleteFunc(s.Inbox, func(m *Message) bool { return m == prompt })
	delete(e.messages, prompt.ID)
	e.Record(control.Entry{Kind: control.KindCancelled, Point: prompt.Point("")})
}

// Run has a turn answer a stored prompt, and returns that turn, or nil if a gate or a
// fault keeps any from running. A new turn does nothing until after is closed, if that
// is not nil. Run waits only at the start gate.
func (e *Engine) Run(prompt *Message, after <-chan struct{}) *Turn {
	s, pending := prompt.Session, prompt.Pending()
	if prompt.Stranded {
		return nil
	}
	if s.Turn == nil {
		if e.Strikes(control.AcceptedNotRun, prompt.Point("")) || e.Pass(e.Life(), prompt.Point(control.StageStart)) != control.Pass {
			return nil
		}
		if pending && !prompt.Pending() {
			return s.Turn // Another turn took the prompt in while it was parked.
		}
	}
	return e.Wake(s, after)
}

// Take moves the prompts that accept chooses out of the inbox and into the turn.
func (t *Turn) Take(accept func(*Message) bool) []*Message {
	var taken []*Message
	var ids []string
	t.Session.Inbox = slices.DeleteFunc(t.Session.Inbox, func(m *Message) bool {
		if m.Stranded || !accept(m) {
			return false
		}
		taken = append(taken, m)
		if m.Kind == User {
			ids = append(ids, m.ID)
		}
		return true
	})
	if ids != nil {
		t.prompts = append(t.prompts, ids...)
		t.Record(control.Entry{Kind: control.KindTaken, Point: t.Session.Point(""), Prompts: ids})
	}
	return taken
}

// AwaitIdle waits until the session has no turn.
func (e *Engine) AwaitIdle(ctx context.Context, s *Session) bool {
	for s.Turn != nil {
		if !e.Await(ctx, s.Turn.Done) {
			return false
		}
	}
	return true
}

// faultMargin is how far a fault puts an answer before or behind what it races, so
// that a client sees them in that order too.
const faultMargin = time.Second / 10

// AwaitLate is the wait of the end-before-answer fault: until submitted is closed and
// the session is idle.
func (e *Engine) AwaitLate(ctx context.Context, s *Session, submitted <-chan struct{}) {
	_ = e.Await(ctx, submitted) && e.AwaitIdle(ctx, s) && e.Sleep(ctx, faultMargin)
}

// AwaitEarly is the wait of the answer-before-store fault.
func (e *Engine) AwaitEarly(answered <-chan struct{}) {
	_ = e.Await(e.Life(), answered) && e.Sleep(e.Life(), faultMargin)
}
