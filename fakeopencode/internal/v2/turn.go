package v2

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

const (
	// maxContinuations is how often in a row the model is asked to go on after a length stop.
	maxContinuations = 2
	continuation     = script.ContinuePrefix + " token limit (stop reason: length). " +
		"Do not apologize, recap, or repeat yourself. Break the remaining work into smaller pieces."
)

// turnState is what only this line knows of an execution.
type turnState struct {
	continuations int
	steerOnly     bool
}

func executionOf(t *engine.Turn) *turnState { return engine.DetailOf[turnState](&t.Detail) }

// wake has an execution take in all that waits. One that is running does so itself.
func (d *Dialect) wake(s *engine.Session) {
	widen(s)
	d.Wake(s, nil)
}

// widen lets the running or the next execution take queued items in.
func widen(s *engine.Session) {
	if stateOf(s).steerOnly = false; s.Turn != nil {
		executionOf(s.Turn).steerOnly = false
	}
}

// TurnStarted implements [engine.Dialect].
func (d *Dialect) TurnStarted(t *engine.Turn) {
	state := stateOf(t.Session)
	state.busy, executionOf(t).steerOnly, state.steerOnly = time.Now(), state.steerOnly, false
	d.tell(t.Session, outside, "session.execution.started", struct{}{})
}

// Next implements [engine.Dialect]. Compactions and moves are carried out between steps.
func (d *Dialect) Next(t *engine.Turn) bool {
	if d.continueAfterLength(t) {
		return true
	}
	unfinished := t.Last != nil && t.Last.Message.Part(engine.Tool) != nil
	for idled := false; !t.Stopped(); {
		due := dueItems(t.Session, !unfinished && !executionOf(t).steerOnly)
		switch {
		case len(due) > 0 && isControl(due[0]):
			d.carryOut(t, due[0])
		case len(due) > 0 || unfinished:
			return d.beginStep(t, due)
		case t.Last == nil || idled || d.early:
			return false
		default:
			idled = true
			d.idleHook(t)
		}
	}
	return false
}

// isControl tells a compaction or a move from an item that the model reads.
func isControl(m *engine.Message) bool { return m.Kind == compaction || m.Kind == move }

// dueItems returns what is to be taken in next: one control item, or the steering items
// before the first move. With none steering it is one queued item, if those may be taken.
func dueItems(s *engine.Session, queued bool) []*engine.Message {
	waiting := slices.DeleteFunc(slices.Clone(s.Inbox), func(m *engine.Message) bool { return m.Stranded })
	steering := slices.DeleteFunc(slices.Clone(waiting), func(m *engine.Message) bool { return detailOf(m).queued })
	switch control := slices.IndexFunc(steering, isControl); {
	case len(steering) == 0 && queued:
		return waiting[:min(1, len(waiting))]
	case control < 0:
		return steering
	case control == 0 || steering[control].Kind == compaction:
		return steering[control : control+1]
	default:
		return steering[:control]
	}
}

func (d *Dialect) deliver(t *engine.Turn, items ...*engine.Message) {
	for _, m := range t.Take(func(m *engine.Message) bool { return slices.Contains(items, m) }) {
		m.Created = time.Now()
		d.tell(t.Session, inside, "session.inbox.delivered", aboutItem{m.ID})
		if !isControl(m) {
			d.file(m)
		}
	}
}

func (d *Dialect) carryOut(t *engine.Turn, m *engine.Message) {
	d.deliver(t, m)
	if m.Kind == compaction {
		d.compact(t, m)
		return
	}
	d.makeMove(t.Session, detailOf(m).fields.(destination))
	t.Instance = d.Open(t.Session.Directory)
	t.Instance.Await(t.Ctx, "a turn")
}

// choose settles the agent and the model of the turn's next model call.
func choose(t *engine.Turn) *engine.Error {
	t.Agent = cmp.Or(t.Session.Agent, t.Instance.DefaultAgent())
	agent := t.Instance.FindAgent(t.Agent)
	if agent == nil {
		return &engine.Error{Kind: engine.Thrown, Message: fmt.Sprintf("Agent not found: %q", t.Agent)}
	}
	t.Model = cmp.Or(t.Session.Model.WithVariant(), agent.Model, usableDefault(t.Instance))
	return nil
}

func (d *Dialect) beginStep(t *engine.Turn, due []*engine.Message) bool {
	s := t.Session
	if t.Err = choose(t); t.Err != nil {
		return false
	}
	d.instruct(s)
	d.deliver(t, due...)
	if len(due) > 0 && s.Title == "" && s.ParentID == "" {
		d.generateTitle(s)
	}
	t.Err = checkVariant(t.Instance, t.Model)
	return t.Err == nil
}

// continueAfterLength asks the model to go on if its last step hit the output limit.
func (d *Dialect) continueAfterLength(t *engine.Turn) bool {
	state := executionOf(t)
	if t.Last == nil || t.Last.Message.Finish != engine.FinishLength {
		state.continuations = 0
		return false
	}
	if state.continuations++; state.continuations > maxContinuations {
		t.Err = &engine.Error{Kind: outputLimit, Message: "Response still truncated after two output token limit continuations"}
		return false
	}
	if t.Last.Message.Part(engine.Tool) != nil {
		return false // The failure of the call that was cut says it all.
	}
	fields := syntheticPayload{Text: continuation}
	d.record(t.Session, d.tell(t.Session, inside, "session.synthetic", fields), synthetic, fields).Text = continuation
	return true
}

func (d *Dialect) idleHook(t *engine.Turn) {
	t.Err = t.AsError(turnHook(t, "session.experimental.idle", &struct {
		about
		Background []struct{} `json:"background"`
	}{about{t.Session.ID}, []struct{}{}}))
}

type idleFields struct {
	Outcome string           `json:"outcome"`
	Error   *structuredError `json:"error,omitempty"`
}

// TurnEnded implements [engine.Dialect]. If a prompt came during an execution that
// failed, another follows, even when the failed one had taken that prompt in.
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
	}
	event := d.envelope(s, outside, "session.execution."+idle.Outcome, struct {
		about
		Reason string           `json:"reason,omitempty"`
		Error  *structuredError `json:"error,omitempty"`
	}{about{s.ID}, reason, idle.Error})
	// A shutdown expects to be resumed, so it leaves no mark in the session.
	if reason != "shutdown" {
		// Clients tell ends apart by this time, so no two have the same.
		state.outcome, state.idle = idle.Outcome, time.UnixMilli(max(event.Created, engine.Millis(state.idle)+1))
		d.record(s, event, "idle", idle)
	}
	state.lastEnd = event.event()
	if state.lastEnd.End = true; t.Unpositioned {
		state.lastEnd = state.lastEnd.Unpositioned()
	}
	if !t.Silent {
		d.ReplayEnd(s)
	}
}

// ReplayEnd implements [engine.Dialect].
func (d *Dialect) ReplayEnd(s *engine.Session) { d.Publish(s, new(*stateOf(s).lastEnd)) }
