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
	texts                []string
	tools                int
}

func (l *life) expect(t *turn) expectation {
	x := expectation{turn: t, closes: []string{history.RunError}, mayStayOpen: l.excused(), guessed: !l.Exact}
	x.joinsNext = l.endHidden(t)
	if t.ended.Outcome == history.Finished || t.ended.Outcome == history.Stopped {
		x.closes = []string{history.RunFinished}
	}
	either := []string{history.RunFinished, history.RunError}
	end := l.ending()
	switch {
	case l.leftBefore(t), l.stopHidden(t):
		x.closes = either
	case !happened(t.ended) && !happened(end):
		x.closes, x.mayStayOpen = nil, true
	case happened(end) && l.disturbed(), !happened(t.ended) && l.crashedInRealTime():
		x.closes = either
	case happened(end) && t.ended.At+l.Slack >= end.At:
		x.closes = append(x.closes, history.RunError)
	case !l.excused():
		x.texts, x.tools = l.outputOf(t)
		x.required = len(x.texts)+x.tools > 0
	}
	return x
}

// outputOf leaves out the texts of a turn that was cut off, which may never have reached the host.
func (l *life) outputOf(t *turn) (texts []string, tools int) {
	for _, e := range l.entries {
		switch {
		case e.Turn != t.name:
		case e.Kind == history.ToolCalled:
			tools++
		case e.Kind == history.Said && (t.ended.Outcome == history.Finished || t.ended.Outcome == history.CutByLength):
			texts = append(texts, strings.TrimSpace(e.Text))
		}
	}
	return texts, tools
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

func (l *life) first(kinds ...history.Kind) history.Entry {
	e, _ := l.between(-1, never.Step, kinds...)
	return e
}

func (l *life) death() history.Entry { return l.first(history.SeatCrashed, history.SeatExited) }

// ending is the first sign that the life is over.
func (l *life) ending() history.Entry {
	return l.first(history.StopBegan, history.SeatCrashed, history.SeatExited)
}

// disturbed reports whether a gate or a fault may have kept something from the seat.
func (l *life) disturbed() bool { return happened(l.first(history.GateHeld, history.Fault)) }

// crashedInRealTime reports whether the host may have done more than the history shows: a kill takes a moment.
func (l *life) crashedInRealTime() bool {
	return l.Slack >= time.Second && l.death().Kind == history.SeatCrashed
}

func (l *life) excused() bool {
	return slices.ContainsFunc(l.entries, func(e history.Entry) bool { return e.Kind == history.Note && e.Detail == history.FramesExcused })
}

// leftBefore reports whether a /new came after the turn's session began, and before the turn ended.
func (l *life) leftBefore(t *turn) bool {
	seen := false
	for _, e := range l.entries {
		if seen && e.Kind == history.SessionCreated && !e.Child && e.Session != t.session && e.At <= t.ended.At+l.Slack {
			return e.Step < t.ended.Step || !l.Exact || l.disturbed()
		}
		seen = seen || e.Session == t.session
	}
	return false
}

// mustCatchUp reports whether, by the end of the history, this life has had every chance to publish.
func (l *life) mustCatchUp() bool {
	if len(l.Of(history.Healed)) == 0 || l.excused() || !happened(l.first(history.Presence)) {
		return false
	}
	trouble := l.first(history.SeatCrashed, history.LinkCut, history.BrokerDown, history.GateHeld, history.Fault)
	return !happened(l.ending()) || !happened(trouble) && l.death().Detail == "0"
}
