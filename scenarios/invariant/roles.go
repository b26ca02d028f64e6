package invariant

import (
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var roleOnce = Invariant{
	ID:     "role-once",
	Claims: []string{"batch.idle-holder"},
	Says: "A role request that was sent once runs once, among all holders. It may run again only if a turn that carried it failed, " +
		"or if a holder, since it was given it, has met a fault, a gate, a lost link or its end.",
	check: checkRoleRuns,
}

// A request is what has become of one role request.
type request struct {
	sends int
	// given has the first delivery to each holder.
	given map[string]*history.Entry
	ran   *history.Entry
}

// metTrouble reports whether a holder has met trouble since it was given the request.
func (q *request) metTrouble(troubled, hampered map[string]int) bool {
	for holder, delivery := range q.given {
		if hampered[holder] > 0 || max(troubled[holder], troubled[""]) > delivery.Step {
			return true
		}
	}
	return false
}

func checkRoleRuns(r *record, t *tally) {
	requests, seats, failed := map[string]*request{}, map[string]bool{}, map[string]bool{}
	// troubled has the last step at which each holder met trouble, and "" stands for all. hampered counts
	// its gates that are shut, and its faults that last.
	troubled, hampered := map[string]int{}, map[string]int{}
	runs := func(name string, e *history.Entry) {
		q := requests[name]
		if q == nil || q.sends > 1 {
			return
		}
		earlier := q.ran
		if q.ran = e; earlier == nil {
			t.holds()
			return
		}
		if !failed[earlier.Turn] && !q.metTrouble(troubled, hampered) {
			t.breaks(e, name, "%s ran at %s and again at %s, with no fault and no failed turn", name, earlier.Seat, e.Seat)
		}
	}
	for i := range r.Entries {
		switch e := &r.Entries[i]; {
		case e.Kind == history.Sent && r.Message(e.Message).Kind == history.RoleRequest:
			if requests[e.Message] == nil {
				requests[e.Message] = &request{given: map[string]*history.Entry{}}
			}
			requests[e.Message].sends++
		case e.Kind == history.Delivered && requests[e.Message] != nil && requests[e.Message].given[e.Seat] == nil:
			requests[e.Message].given[e.Seat] = e
		case e.Kind == history.Carried:
			for _, name := range e.Messages {
				runs(name, e)
			}
		case e.Kind == history.Acked && !seats[e.Seat]: // A rival's ack stands for its work.
			runs(e.Message, e)
		case e.Kind == history.TurnEnded:
			failed[e.Turn] = !e.Outcome.Acks() || e.Outcome != history.Finished && !r.claims("batch.cut-short")
		case e.Kind == history.SeatStarted:
			seats[e.Seat], hampered[e.Seat], troubled[e.Seat] = true, 0, e.Step
		case e.Kind == history.Fault && e.Lasting, e.Kind == history.GateHeld:
			hampered[e.Seat]++
		case e.Kind == history.GateOpened:
			hampered[e.Seat], troubled[e.Seat] = max(hampered[e.Seat]-1, 0), e.Step
		case slices.Contains([]history.Kind{history.Fault, history.LinkDown, history.BrokerDown, history.StopBegan, history.SeatCrashed, history.SeatExited}, e.Kind):
			troubled[e.Seat] = e.Step
		}
	}
}
