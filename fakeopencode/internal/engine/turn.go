package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// A Turn lasts from a session turning busy until it is idle again.
type Turn struct {
	*Engine
	Session *Session
	// Instance is the session's directory, as the current step found it.
	Instance *Instance
	// Ctx ends when the turn is aborted.
	Ctx context.Context
	// Wound is closed when the turn has wound down, though a gate may still hold its
	// end, and Done after that end.
	Wound, Done chan struct{}

	// Agent and Model are for the next step.
	Agent string
	Model config.ModelRef
	// Last is the latest step, or nil.
	Last *Step
	// Err ends the turn.
	Err *Error
	// Again starts a new turn right after this one. A wake sets it; an abort clears it,
	// and so does running out of work.
	Again bool
	// Silent and Unpositioned say how the turn's end is to be announced.
	Silent, Unpositioned bool
	// Detail is what only the dialect knows.
	Detail any

	cancel  context.CancelCauseFunc
	prompts []string
}

// Wake starts a turn unless one is running, and returns it. A new turn does nothing
// until after is closed, if that is not nil.
func (e *Engine) Wake(s *Session, after <-chan struct{}) *Turn {
	if s.Turn != nil {
		s.Turn.Again = true
		return s.Turn
	}
	for _, prompt := range s.Inbox {
		if prompt.Stranded {
			prompt.Stranded = false
			s.Edited()
		}
	}
	t := &Turn{Engine: e, Session: s, Wound: make(chan struct{}), Done: make(chan struct{})}
	t.Ctx, t.cancel = context.WithCancelCause(e.Life())
	s.Turn = t
	e.Later(func() {
		if after != nil {
			e.Await(e.Life(), after)
		}
		t.run()
	})
	return t
}

// Abort interrupts the session's turn, and returns it, or nil if there is none. The
// turn winds down on its own.
func (s *Session) Abort(kind ErrorKind) *Turn {
	if s.Turn != nil {
		s.Turn.Again = false
		s.Turn.cancel(&Error{Kind: kind, Message: "Aborted"})
	}
	return s.Turn
}

// Stopped tells whether the turn has failed or been aborted, and sets Err for an abort.
func (t *Turn) Stopped() bool {
	if t.Ctx.Err() != nil && !t.Err.Interrupted() {
		cause, ok := errors.AsType[*Error](context.Cause(t.Ctx))
		if !ok {
			cause = &Error{Kind: Shutdown, Message: "Aborted"}
		}
		t.Err = cause
	}
	return t.Err != nil
}

// Record journals what the turn does, unless a reset has forgotten its session.
func (t *Turn) Record(entry control.Entry) {
	if !t.Session.forgotten {
		t.Engine.Record(entry)
	}
}

func (t *Turn) run() {
	t.Instance = t.Open(t.Session.Directory)
	t.Record(control.Entry{Kind: control.KindStarted, Point: t.Session.Point("")})
	t.Dialect.TurnStarted(t)
	for !t.Stopped() {
		t.Instance = t.Open(t.Session.Directory)
		if !t.Instance.Await(t.Ctx, "a turn") {
			continue
		}
		if !t.Dialect.Next(t) {
			t.Again = t.Again && t.Err != nil
			break
		}
		if t.Instance.FindModel(t.Model) == nil {
			t.Err = &Error{Kind: NoModel, Message: t.Model.Provider + "/" + t.Model.ID}
			break
		}
		t.step()
	}
	t.end()
}

func (t *Turn) end() {
	s := t.Session
	close(t.Wound)
	if !s.forgotten {
		verdict := t.Pass(t.Life(), s.Point(control.StageEnd))
		t.Silent = t.Silent || verdict == control.Drop
		t.Unpositioned = verdict == control.Unpositioned || t.Strikes(control.UnpositionedEnd, s.Point(""))
	}
	s.Turn, s.ended, s.stale = nil, true, t.Lasts(t.Strike(control.StaleStatus, s.Point("")))
	ended := control.Entry{Kind: control.KindEnded, Point: s.Point(""), Outcome: t.outcome(), Prompts: t.prompts}
	if t.Err != nil {
		ended.Error = fmt.Sprintf("%s: %s", t.Err.Kind, t.Err.Message)
	}
	t.Record(ended)
	t.Dialect.TurnEnded(t)
	t.cancel(nil)
	close(t.Done)
	if t.Again && s.Turn == nil && t.Life().Err() == nil {
		t.Wake(s, nil)
	}
}

func (t *Turn) outcome() control.Outcome {
	switch {
	case t.Err == nil && t.Last != nil && t.Last.Message.Finish == FinishLength:
		return control.CutByLength
	case t.Err == nil:
		return control.Finished
	case t.Err.Kind == Aborted || t.Err.Kind == Rejected:
		return control.Stopped
	default:
		return control.Failed
	}
}

// ReplayEnd sends the closing events of a session's last turn again.
func (e *Engine) ReplayEnd(id string) error {
	s := e.Session(id)
	if s == nil || !s.ended {
		return fmt.Errorf("session %q has not ended a turn", id)
	}
	e.Dialect.ReplayEnd(s)
	return nil
}
