package suite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
	"github.com/seatcheck/seatcheck/scenarios/invariant"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// judge gives the verdict on a scenario that has been played as far as it could be.
func (r Runner) judge(s Scenario, w *World, h *history.History, failure *rig.Failure) Result {
	result := Result{Scenario: s, History: h}
	for _, seat := range w.Seats() {
		result.Output += seat.Log()
	}
	if failure != nil && failure.Unsupported {
		return Result{Scenario: s, Status: Skipped, Reason: failure.Reason}
	}
	if failure != nil && failure.Setup {
		result.Status, result.Reason = Errored, terse.Printable(failure.Reason)
		return result
	}

	result.Invariants = invariant.Judge(h, r.Claims.onLine(s.Line))
	result.Violations = invariant.Violations(result.Invariants)
	if calls := h.Of(history.Unmodelled); len(calls) > 0 && r.Strict {
		result.Violations = append(result.Violations, history.Violation{Step: calls[0].Step, Reason: unmodelled(calls[0])})
	}
	if failure != nil && !failure.Unstaged {
		result.neverJoined = failure.NeverJoined
		expectation := history.Violation{Step: max(len(h.Entries)-1, 0), Message: messageName.FindString(failure.Reason), Reason: failure.Reason}
		result.Violations = append(result.Violations, expectation)
	}

	holds := func(j invariant.Judgement) bool { return j.Verdict == invariant.Holds }
	switch {
	case len(result.Violations) > 0:
		result.Status, result.Reason = Failed, r.diagnose(result, w)
	case failure != nil && r.Strict:
		result.Status, result.Reason = Errored, failure.Reason+fromLog(terse.Errors(result.Output))
	case failure != nil:
		result.Status, result.Reason = NotJudged, failure.Reason
	case s.Race && !slices.ContainsFunc(result.Invariants, holds):
		result.Status, result.Reason = NotJudged, "nothing happened that could have broken an invariant"
	default:
		result.Status = Passed
	}
	result.Reason = terse.Printable(result.Reason)
	return result
}

var messageName = regexp.MustCompile(`\bm[0-9]+\b`)

func unmodelled(call history.Entry) string {
	return "The seat called " + call.Detail + ", which the fake does not model."
}

// diagnose says what was expected, and adds whatever else may be its cause.
func (r Runner) diagnose(result Result, w *World) string {
	var lines []string
	for _, v := range result.Violations {
		if v.Invariant != "" {
			v.Reason = "invariant " + v.Invariant + ": " + v.Reason
		}
		lines = append(lines, v.Reason)
	}
	if calls := result.History.Of(history.Unmodelled); len(calls) > 0 && !r.Strict {
		lines = append(lines, unmodelled(calls[0]))
	}
	logged := terse.Errors(result.Output)
	switch {
	case !result.neverJoined:
		lines = append(lines, w.Seat.Misfits()...)
	case logged == nil || !w.Seat.Running():
		logged = terse.Lines(result.Output)
	}
	return strings.Join(lines, "\n") + fromLog(logged)
}

func fromLog(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\nThe seat's log has:\n| " + strings.Join(lines, "\n| ")
}
