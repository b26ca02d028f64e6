package invariant

import (
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// This file has the cases in which two histories look the same to any seat, so that it
// cannot be blamed for taking one for the other. docs/races.md lists them.

// plainPause is a time between two steps that shows them to be of different turns.
const plainPause = 10 * time.Second

func isGate(e history.Entry, kind history.Kind, stage control.Stage) bool {
	place, _, _ := strings.Cut(e.Detail, " ")
	return e.Kind == kind && place == string(stage)
}

// answered is the entry by which a turn's last step was stored. A gate may hold its end for longer.
func (l *life) answered(t *turn) history.Entry {
	for _, e := range l.entries {
		if e.Turn == t.name && isGate(e, history.GateHeld, control.StageEnd) {
			return e
		}
	}
	return t.ended
}

// seemsOver reports whether a prompt's turn had ended by an entry, or looked so: its last step
// was stored, and a repeat of an earlier end had reached the seat while its own was held.
func (l *life) seemsOver(p *prompt, at history.Entry) bool {
	return p.turn.ended.Step < at.Step || l.answered(p.turn).Step < at.Step &&
		slices.ContainsFunc(l.Entries[p.submitted.Step:at.Step], func(e history.Entry) bool {
			return e.Kind == history.EndSeen && e.Session == p.session
		})
}

// eventsKept reports whether a gate or a fault kept events from the seat as a turn ended.
// A gate that closed only then counts if the event that it caught matters.
func (l *life) eventsKept(t *turn, matters func(caught history.Entry) bool) bool {
	held := 0
	for _, e := range l.entries {
		atTheEnd := e.Step > t.ended.Step
		switch {
		case e.At > t.ended.At+l.Slack:
			return held > 0
		case isGate(e, history.GateHeld, control.StageEvent) && (!atTheEnd || matters(e)):
			held++
		case isGate(e, history.GateOpened, control.StageEvent) && !atTheEnd:
			held = max(held-1, 0)
		case e.Kind != history.Fault:
		case e.Detail == string(control.StreamCut), e.Detail == string(control.StreamGap) && atTheEnd:
			return true
		}
	}
	return held > 0
}

// stopHidden reports a user's stop on 1.x of which both the error event and the stored
// record were kept from the seat. An idle session with an unfinished step looks like a failure.
func (l *life) stopHidden(t *turn) bool {
	unrecorded := func(e history.Entry) bool {
		return isGate(e, history.GateHeld, control.StageSecondIdle) && e.Session == t.session &&
			e.Step > t.ended.Step && e.At <= t.ended.At+l.Slack
	}
	// The session's idle events come after its error, so a gate that catches one has let that through.
	hidesError := func(caught history.Entry) bool {
		idle := strings.HasSuffix(caught.Detail, "session.status") || strings.HasSuffix(caught.Detail, "session.idle")
		return !idle || caught.Session != t.session
	}
	return t.ended.Outcome == history.Stopped && slices.ContainsFunc(l.entries, unrecorded) && l.eventsKept(t, hidesError)
}

// endHidden reports a turn on 1.x that seems to go on in the next. That one's prompt passed the
// hooks before this one's last answer and was stored just after it, which only events could show.
func (l *life) endHidden(t *turn) bool {
	next := l.after(t)
	if l.Line != 1 || next == nil || t.ended.Outcome != history.Finished && t.ended.Outcome != history.CutByLength {
		return false
	}
	answered := l.answered(t)
	straddles := func(p *prompt) bool {
		return p.session == t.session && p.submitted.Step < answered.Step &&
			answered.Step < p.stored.Step && p.stored.Step < next.ended.Step &&
			slices.ContainsFunc(l.Entries[p.submitted.Step:answered.Step], func(e history.Entry) bool {
				return isGate(e, history.GateHeld, control.StageStore)
			})
	}
	return next.started.At-answered.At < plainPause+l.Slack && slices.ContainsFunc(l.prompts, straddles) &&
		l.eventsKept(t, func(history.Entry) bool { return true })
}

// after is the next turn in the same session, or nil.
func (l *life) after(t *turn) *turn {
	for _, later := range l.turns[slices.Index(l.turns, t)+1:] {
		if later.session == t.session {
			return later
		}
	}
	return nil
}
