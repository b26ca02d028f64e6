// Package invariant holds what must be true of every history, whatever else a
// scenario asserts. Each invariant is written from its rules, for any connector.
// Delivery is at least once, so a duplicate alone breaks nothing.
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
	// Claims lists the profiles, or single rules, of which a connector must claim one for this to apply.
	Claims []string
	// Says says when the invariant holds, for the reference.
	Says string

	check func(*record, *tally)
}

// All lists the invariants by id.
func All() []Invariant {
	return []Invariant{
		lastWordOffline, noEarlyAck, noIdleWait, noLoss, noRerun, noStaleRenewal, noSteal,
		nothingLeaks, onceAtMostOnce, oneBatch, pullOnly, roleOnce, runsTrue, wakeNotLost,
	}
}

// Verdict is what came of a check.
type Verdict string

// The verdicts.
const (
	Holds  Verdict = "holds"
	Broken Verdict = "broken"
	// NotJudged means that nothing happened which could have broken it, or that all of that was excused.
	NotJudged Verdict = "not-judged"
)

// Judgement is the verdict on one invariant.
type Judgement struct {
	Invariant string
	Verdict   Verdict
	// Violation is the earliest one, if the invariant is broken.
	Violation history.Violation `json:",omitzero"`
	// Excused counts the steps that would have broken it but for an excuse.
	Excused map[Excuse]int `json:",omitempty"`
}

// Judge checks each invariant that applies. Claimed says whether a profile or a rule is asked of the connector.
func Judge(h *history.History, claimed func(id string) bool) []Judgement {
	var judgements []Judgement
	r := newRecord(h, claimed)
	for _, invariant := range All() {
		if slices.ContainsFunc(invariant.Claims, claimed) {
			t := tally{Judgement{Invariant: invariant.ID, Verdict: NotJudged}}
			invariant.check(r, &t)
			judgements = append(judgements, t.Judgement)
		}
	}
	return judgements
}

// Violations lists how the broken invariants broke, earliest first.
func Violations(judgements []Judgement) (violations []history.Violation) {
	for _, j := range judgements {
		if j.Verdict == Broken {
			violations = append(violations, j.Violation)
		}
	}
	slices.SortStableFunc(violations, func(a, b history.Violation) int { return cmp.Compare(a.Step, b.Step) })
	return violations
}

// Pending reports whether a seat has yet to resume its DMs, to tell of a mention or to publish a frame, which healing must wait for.
func Pending(h *history.History, claimed func(id string) bool) bool {
	if _, expired := h.Unsettled(); len(expired) > 0 && claimed("mesh.resume") {
		return true
	}
	r := newRecord(h, claimed)
	r.healed = &h.Entries[len(h.Entries)-1]
	return slices.ContainsFunc(wakeNotLost.Claims, claimed) && r.owesWake() || slices.ContainsFunc(runsTrue.Claims, claimed) && r.owesFrames()
}

// A tally gathers the checks of one invariant.
type tally struct{ Judgement }

// holds counts a step that could have broken the invariant, and did not.
func (t *tally) holds() {
	if t.Verdict == NotJudged {
		t.Verdict = Holds
	}
}

// breaks counts a step that breaks the invariant, and names the message that it concerns.
func (t *tally) breaks(at *history.Entry, message, format string, args ...any) {
	if t.Verdict != Broken || at.Step < t.Violation.Step {
		t.Verdict = Broken
		t.Violation = history.Violation{Invariant: t.Invariant, Step: at.Step, Message: message, Reason: fmt.Sprintf(format, args...)}
	}
}

// excuses counts a use of an excuse, if it applies to a step that would break the invariant.
func (t *tally) excuses(excuse Excuse, applies bool) bool {
	if applies {
		if t.Excused == nil {
			t.Excused = map[Excuse]int{}
		}
		t.Excused[excuse]++
	}
	return applies
}

// inEachLife makes a check of one life into one of all.
func inEachLife(check func(*life, *tally)) func(*record, *tally) {
	return func(r *record, t *tally) {
		for _, l := range r.lives {
			check(l, t)
		}
	}
}
