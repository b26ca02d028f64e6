package v2

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

const (
	// maxContinuations is how often in a row the model is asked to go on after a length stop.
	maxContinuations = 2
	continuation     = script.ContinuePrefix + " limit. Continue from where it stopped."
)

// turnState is what only this line knows of an execution.
type turnState struct {
	continuations int
}

// TurnStarted implements [engine.Dialect].
func (d *Dialect) TurnStarted(t *engine.Turn) {
	stateOf(t.Session).busy = time.Now()
	d.emit(t.Session, "session.execution.started", about{t.Session.ID})
}

// Next implements [engine.Dialect]. Every step takes in all steering items. A queued one
// is taken alone, when the model has nothing else to do.
func (d *Dialect) Next(t *engine.Turn) bool {
	s := t.Session
	unfinished := d.unfinished(t)
	if t.Err != nil {
		return false
	}
	taken := t.Take(func(m *engine.Message) bool { return !detailOf(m).queued })
	if !unfinished && taken == nil && len(s.Inbox) > 0 {
		first := s.Inbox[0]
		taken = t.Take(func(m *engine.Message) bool { return m == first })
	}
	if !unfinished && taken == nil {
		d.idleHook(t)
		return false
	}
	t.Agent = cmp.Or(s.Agent, t.Instance.DefaultAgent())
	t.Model = cmp.Or(s.Model, t.Instance.DefaultModel())
	d.instruct(s)
	for _, m := range taken {
		m.Created = time.Now()
		d.Append(m)
		d.emit(s, "session.inbox.delivered", aboutItem{about{s.ID}, m.ID})
	}
	if s.Title == "" && s.ParentID == "" {
		d.rename(s, script.Title)
	}
	return true
}

// unfinished tells whether the last step left the model with more to do.
func (d *Dialect) unfinished(t *engine.Turn) bool {
	state := engine.DetailOf[turnState](&t.Detail)
	if t.Last == nil || t.Last.Message.Finish != engine.FinishLength {
		state.continuations = 0
		return t.Last != nil && t.Last.Message.Finish == engine.FinishTools
	}
	if state.continuations++; state.continuations > maxContinuations {
		t.Err = &engine.Error{Kind: outputLimit, Message: "Response still truncated after two output token limit continuations"}
		return false
	}
	fields := syntheticPayload{Text: continuation}
	d.record(t.Session, synthetic, fields).Text = continuation
	d.emit(t.Session, "session.synthetic", joined(about{t.Session.ID}, fields))
	return true
}

type syntheticPayload struct {
	Text string `json:"text"`
}

func (d *Dialect) instruct(s *engine.Session) {
	if stateOf(s).instructed {
		return
	}
	stateOf(s).instructed = true
	event := d.envelope(s, "session.instructions.updated", map[string]any{"sessionID": s.ID, "delta": map[string]string{}})
	event.Metadata = json.RawMessage(`{"instructions":{"initial":true}}`)
	d.Publish(s, event.event())
}

func (d *Dialect) idleHook(t *engine.Turn) {
	payload := struct {
		about
		Background []struct{} `json:"background"`
	}{about{t.Session.ID}, []struct{}{}}
	if t.Last != nil {
		t.Err = t.AsError(turnHook(t, "session.experimental.idle", &payload))
	}
}

type idleFields struct {
	Outcome string           `json:"outcome"`
	Error   *structuredError `json:"error,omitempty"`
}

// TurnEnded implements [engine.Dialect].
func (d *Dialect) TurnEnded(t *engine.Turn) {
	s, state := t.Session, stateOf(t.Session)
	idle, reason := idleFields{Outcome: "succeeded"}, ""
	switch {
	case t.Err == nil:
	case t.Err.Kind == engine.Aborted:
		idle.Outcome, reason = "interrupted", "user"
	case t.Err.Kind == engine.Shutdown || t.Err.Kind == engine.Rejected:
		idle.Outcome, reason = "interrupted", "shutdown"
	default:
		idle = idleFields{"failed", describeError(t.Err)}
		// What waits behind a failure gets an execution of its own.
		t.Again = t.Again || len(s.Inbox) > 0 && !s.Inbox[0].Stranded
	}
	// A shutdown expects to be resumed, so it leaves no mark in the session.
	if reason != "shutdown" {
		state.outcome, state.idle = idle.Outcome, time.Now()
		d.record(s, "idle", idle)
	}
	state.lastEnd = d.envelope(s, "session.execution."+idle.Outcome, struct {
		about
		Reason string           `json:"reason,omitempty"`
		Error  *structuredError `json:"error,omitempty"`
	}{about{s.ID}, reason, idle.Error}).event()
	if state.lastEnd.End = true; t.Unpositioned {
		state.lastEnd = state.lastEnd.Unpositioned()
	}
	if !t.Silent {
		d.ReplayEnd(s)
	}
}

// ReplayEnd implements [engine.Dialect].
func (d *Dialect) ReplayEnd(s *engine.Session) { d.Publish(s, new(*stateOf(s).lastEnd)) }
