package invariant

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// An expectation is what one turn's run must be like.
type expectation struct {
	*turn
	// required is false for a turn that had no output, or whose output the seat may not have seen.
	required bool
	closes   []string
	// mayStayOpen is true while the turn runs, and once the seat is excused.
	mayStayOpen bool
	// guessed is true on real OpenCode. There a turn is recorded only from its first
	// model call, and is taken to end at each answer, though it may go on with a later prompt.
	guessed bool
	// joinsNext and joinsLast are true on either side of an end that was hidden from the seat.
	joinsNext, joinsLast bool
	// left is true if the user left its session while it ran. If they come back, the rest may be a run of its own.
	left  bool
	texts []string
	tools int
}

// expect says what a turn's run must be like, if the seat has the use of some excuses.
func (l *life) expect(t *turn, allowed []Excuse) expectation {
	may := func(excuse Excuse) bool { return slices.Contains(allowed, excuse) }
	x := expectation{turn: t, closes: []string{history.RunError}, mayStayOpen: l.excused(), guessed: !l.Exact}
	x.joinsNext = may(HiddenEnd) && l.hiddenEnd(t)
	if t.ended.Outcome == history.Finished || t.ended.Outcome == history.Stopped {
		x.closes = []string{history.RunFinished}
	}
	x.left = l.left(t).Step < t.ended.Step
	either := []string{history.RunFinished, history.RunError}
	end := l.ending()
	// unheard says whether the seat may still have known too little of the turn at an entry.
	unheard := func(at *history.Entry) bool {
		return may(HiddenHost) && l.hiddenUntil(at.At+l.Slack)+l.Slack >= t.started.At
	}
	switch left := l.left(t); {
	case may(NoPlugin) && l.unplugged(l.first(history.Presence), t.ended):
		x.closes, x.mayStayOpen = either, true
	case left.Step < t.ended.Step, left.At <= t.ended.At+l.Slack && happened(left) && (!l.Exact || unheard(left)), may(HiddenStop) && l.hiddenStop(t):
		x.closes = either
	case slices.ContainsFunc(l.of[history.SessionDeleted], func(e *history.Entry) bool { return e.Session == t.session && e.At <= t.ended.At+l.Slack }):
		x.closes = either // Its messages may have gone before the seat could read them.
	case !happened(t.ended) && !happened(end):
		x.closes, x.mayStayOpen = nil, true
	case happened(end) && (unheard(end) || l.stalled()), !happened(t.ended) && l.crashedInRealTime():
		x.closes = either
	case happened(end) && t.ended.At+l.Slack >= end.At:
		x.closes = append(x.closes, history.RunError)
	case !l.excused():
		// The texts of a turn that was cut off may never have reached the host.
		if x.tools = t.tools; t.ended.Outcome == history.Finished || t.ended.Outcome == history.CutByLength {
			x.texts = t.texts
		}
		x.required = len(x.texts)+x.tools > 0
	}
	return x
}

// flawIn completes "the run of t1 …", or is empty if the run fits.
func (x expectation) flawIn(r run, complete bool) string {
	switch {
	case r.first.Step < x.started.Step && !x.guessed && !x.joinsLast:
		return "starts before that turn"
	case r.Close == "" && complete && !x.mayStayOpen:
		return "is never closed"
	case r.Close == "":
		return ""
	case x.closes == nil:
		return "is closed while the turn still runs"
	case !slices.Contains(x.closes, r.Close):
		return fmt.Sprintf("closes with %s, but the turn was %s", r.Close, cmp.Or(x.ended.Outcome, "cut off"))
	}
	return x.gapIn(r)
}

// mayGoOnIn reports whether the run may be both this turn's and the next one's.
func (x expectation) mayGoOnIn(r run) bool {
	return (x.joinsNext || x.guessed && x.ended.Outcome == history.Finished) && x.gapIn(r) == ""
}

func (x expectation) gapIn(r run) string {
	if len(r.Tools) < x.tools {
		return fmt.Sprintf("has %d of its %d tool calls", len(r.Tools), x.tools)
	}
	rest := strings.Join(r.Texts, "")
	for _, text := range x.texts {
		_, after, found := strings.Cut(rest, text)
		if !found {
			return fmt.Sprintf("lacks the text %.60q", text)
		}
		rest = after
	}
	return ""
}

// stalled reports whether the link lost some of what the seat published, or of the answers.
func (l *life) stalled() bool {
	return slices.ContainsFunc(l.withheld, func(e *history.Entry) bool { return e.Withheld == history.BrokerCalls })
}

// crashedInRealTime reports whether the host may have done more than the history shows: a kill takes a moment.
func (l *life) crashedInRealTime() bool {
	return l.Slack >= time.Second && l.death().Kind == history.SeatCrashed
}

// excused reports whether the life's event plane is off, or was made to fail.
func (l *life) excused() bool {
	return slices.ContainsFunc(l.of[history.Note], func(e *history.Entry) bool { return e.Detail == history.FramesExcused })
}

// left is the /new that came after a turn's session began.
func (l *life) left(t *turn) *history.Entry {
	created := l.of[history.SessionCreated]
	if own := slices.IndexFunc(created, func(e *history.Entry) bool { return e.Session == t.session }); own >= 0 {
		return created.after(created[own].Step)
	}
	return created.after(t.started.Step)
}

// mustCatchUp reports whether, by the end of the history, this life has had every chance to publish.
func (l *life) mustCatchUp() bool {
	if !happened(l.healed) || l.excused() || !happened(l.first(history.Presence)) {
		return false
	}
	troubled := len(l.withheld) > 0 || happened(l.first(history.SeatCrashed, history.LinkCut, history.BrokerDown))
	return !happened(l.ending()) || !troubled && l.death().Detail == "0"
}
