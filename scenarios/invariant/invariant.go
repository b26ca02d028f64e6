// Package invariant holds what must be true of every history, whatever else a
// scenario asserts. Delivery is at least once, so a duplicate alone breaks nothing.
package invariant

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Invariant is one property of a history.
type Invariant struct {
	ID string
	// Profiles lists the profiles, or single rules, of which a connector must claim one for this to apply.
	Profiles []string
	// Holds says when the invariant holds, for the reference.
	Holds string
	// check calls broken for each entry at which the invariant fails in one life of a seat.
	check func(l *life, broken report)
	// checkAll does the same over the whole history, for what spans seats or lives.
	checkAll func(h *history.History, broken report)
	// checkSeat does the same over all the lives of one seat.
	checkSeat func(lives []*life, broken report)
}

type report func(at history.Entry, format string, args ...any)

// All lists the invariants by id.
func All() []Invariant {
	return []Invariant{
		invariantLastWordOffline, invariantNoEarlyAck, invariantNoIdleWait, invariantNoLoss, invariantNoRerun, invariantNoStaleRenewal,
		invariantNoSteal, invariantNothingLeaks, invariantOnceAtMostOnce, invariantOneBatch, invariantPullOnly, invariantRunsTrue, invariantWakeNotLost,
	}
}

// Check returns the first violation of each invariant whose profile is claimed, earliest first.
func Check(h *history.History, claimed func(profile string) bool) []history.Violation {
	var violations []history.Violation
	lives := livesOf(h)
	for _, l := range lives {
		l.claims = claimed
	}
	for _, invariant := range All() {
		if !slices.ContainsFunc(invariant.Profiles, claimed) {
			continue
		}
		if found := invariant.violations(h, lives); len(found) > 0 {
			violations = append(violations, slices.MinFunc(found, byStep))
		}
	}
	slices.SortStableFunc(violations, byStep)
	return violations
}

func byStep(a, b history.Violation) int { return cmp.Compare(a.Step, b.Step) }

func (i Invariant) violations(h *history.History, lives []*life) []history.Violation {
	var found []history.Violation
	broken := func(at history.Entry, format string, args ...any) {
		found = append(found, history.Violation{Invariant: i.ID, Step: at.Step, Message: at.Message, Reason: fmt.Sprintf(format, args...)})
	}
	if i.checkAll != nil {
		i.checkAll(h, broken)
	}
	if i.check != nil {
		for _, l := range lives {
			i.check(l, broken)
		}
	}
	if i.checkSeat != nil {
		for _, own := range bySeat(lives) {
			i.checkSeat(own, broken)
		}
	}
	return found
}

func bySeat(lives []*life) (seats [][]*life) {
	for _, l := range lives {
		if i := slices.IndexFunc(seats, func(own []*life) bool { return own[0].seat == l.seat }); i >= 0 {
			seats[i] = append(seats[i], l)
		} else {
			seats = append(seats, []*life{l})
		}
	}
	return seats
}

// about is e, marked as concerning that message.
func about(e history.Entry, message string) history.Entry {
	e.Message = message
	return e
}
