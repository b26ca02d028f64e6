package catalogue

import (
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

const poison = "the model cannot take this"

var batchFailure = []Scenario{
	holdsUpNoOther("batch/failing-message", (*rig.Turn).Fail),
	holdsUpNoOther("batch/refused-message", (*rig.Turn).Refuse),
	{
		Name: "batch/failing-request", Rules: []Rule{"batch.isolate"}, Slow: true,
		Run: func(g Gomega, w *World) {
			busy := humanTurn(g, w)
			before, bad, after := w.Peer.AskRole(role, "before"), w.Peer.AskRole(role, poison), w.Peer.AskRole(role, "after")
			busy.Finish()
			modelWorks(w, failsOnPoison(g, (*rig.Turn).Fail), before, after)
			g.Expect(bad).NotTo(BeAcked())
		},
	},
	{
		Name: "batch/provider-outage", Rules: []Rule{"batch.isolate"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			first, session := handledDM(g, w, "before the outage"), w.Host.Session()
			backlog := behindATurn(g, w, 8, "during the outage")
			for range 20 {
				turn := w.Host.NextTurn()
				g.Expect(history.Marked(turn.Conversation())).To(HaveLen(2+len(turn.Carried)), "The session must hold no prompt of a failed try")
				turn.Fail()
			}
			g.Expect(w.Peer.Sees(w.Seat).Activity).To(ContainSubstring("fail"), "The activity on the roster must say what is wrong")
			modelWorks(w, func(turn *rig.Turn) {
				g.Expect(turn.Session).To(Equal(session), "An outage must not cost the session")
				g.Expect(turn.Conversation()).To(ContainSubstring(first.Text), "An outage must not cost the conversation")
				turn.Finish()
			}, backlog...)
			w.Eventually(func() string { return w.Peer.Sees(w.Seat).Activity }).Should(BeEmpty(), "The activity, once all is well")
		},
	},
	{
		Name: "batch/failure-after-work", Rules: []Rule{"batch.isolate"},
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "a long job")
			var sizes []int
			for range 3 {
				turn.Environment()
				turn.Fail()
				turn = w.Host.NextTurn()
				g.Expect(turn.Conversation()).To(ContainSubstring("PATH="), "The model must still be shown the work that it has done")
				sizes = append(sizes, len(turn.Messages))
			}
			g.Expect(sizes).To(HaveEach(sizes[0]), "The number of messages in the session, at each retry")
			finishAndAck(g, w, turn, dm)
		},
	},
	{
		Name: "batch/passing-refusal", Rules: []Rule{"batch.isolate"},
		Run: func(g Gomega, w *World) {
			first := handledDM(g, w, "remember this")
			dm, turn := carriedDM(g, w, "hello")
			turn.Refuse()
			modelWorks(w, func(turn *rig.Turn) {
				g.Expect(turn.Conversation()).To(ContainSubstring(first.Text), "One refusal must not cost the conversation")
				turn.Finish()
			}, dm)
		},
	},
	fullSession("batch/full-session-and-an-error", func(_ Gomega, _ *World, elsewhere *rig.Turn) { elsewhere.Fail() }),
	fullSession("batch/full-session-and-an-error-after-work", func(_ Gomega, w *World, elsewhere *rig.Turn) {
		elsewhere.Environment()
		elsewhere.Fail()
		w.Eventually(w.Seat.Log).Should(ContainSubstring(elsewhere.Session), "The log must name the session that the seat has moved to")
	}),
	fullSession("batch/full-session-and-a-user", func(g Gomega, w *World, elsewhere *rig.Turn) {
		w.Host.Switch(elsewhere.Session)
		w.Host.Type("words of the user's own")
		w.Pass(w.Moment)
		elsewhere.Refuse()
		w.Pass(w.Moment)
		for _, turn := range w.Host.Turns() {
			turn.Refuse() // 1.x has taken the user's prompt into the turn.
		}
		w.Pass(w.Moment)
		g.Expect(w.History().Of(history.SessionDeleted)).To(BeEmpty(), "A session in which the user has typed must stay")
	}),
	{
		Name: "batch/failing-wake", Rules: []Rule{"batch.isolate"}, Uses: []Rule{"attention.modes"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			turn.SetAttention("focus")
			turn.Finish()
			w.Host.AwaitIdle()
			w.Peer.Mention("team", "look at this")
			var sizes []int
			for range 4 {
				turn = w.Host.NextTurn()
				sizes = append(sizes, len(turn.Messages))
				turn.Environment()
				turn.Fail()
			}
			g.Expect(sizes[1:]).To(HaveEach(sizes[1]), "The number of messages in the session, at each retry")
		},
	},
	{
		Name: "batch/failing-huge-ids", Rules: []Rule{"batch.isolate"}, Needs: VirtualTime,
		Run: func(_ Gomega, w *World) {
			for _, letter := range []string{"a", "b", "c", "d", "e", "f"} {
				w.Peer.Send(rig.Letter{Kind: history.DM, ID: strings.Repeat(letter, 900_000), Text: poison, Spare: true})
			}
			modelWorks(w, func(turn *rig.Turn) {
				if strings.Contains(turn.Conversation(), poison) {
					turn.Fail()
				} else {
					turn.Finish()
				}
			}, w.Peer.DM("a good one"))
		},
	},
	{
		Name: "batch/provider-retry", Rules: []Rule{"batch.isolate"},
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "hello")
			turn.FinishWith(script.Step{Fail: &script.Failure{Status: http.StatusTooManyRequests, Message: "over the quota"}})
			w.Eventually(func() string { return w.Peer.Sees(w.Seat).Activity }).Should(ContainSubstring("fail"), "The activity on the roster must say what is wrong")
			w.Eventually(w.Seat.Log).Should(ContainSubstring("over the quota"), "The log must have the provider's words")
			modelWorks(w, (*rig.Turn).Finish, dm)
		},
	},
	{
		Name: "batch/session-deleted-unheard", Rules: []Rule{"batch.stale-status"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "hello")
			w.Host.AwaitIdle()
			w.Host.Inject(control.Fault{Name: control.StreamCut, Times: 1})
			w.Host.DeleteSession(w.Host.Session())
			modelWorks(w, (*rig.Turn).Finish, w.Peer.DM("are you there?"))
		},
	},
	{
		Name: "batch/frozen-host", Rules: []Rule{"batch.silent-host"}, Needs: Processes, Manual: true, Slow: true,
		Run: func(g Gomega, w *World) {
			opencode := w.Seat.Wrap(nil)
			w.Seat.Join()
			request, _ := carriedRequest(g, w, "half done")
			hearsOf(w, "working")
			w.Seat.FreezeHost(opencode.Host(w.Seat), true)
			handsOn(g, w, request)
			w.Seat.FreezeHost(opencode.Host(w.Seat), false)
			w.Host.FinishTurns()
			w.Eventually(w.Peer.DM("are you back?")).Should(BeAcked())
		},
	},
	{
		Name: "batch/host-answers-nothing", Rules: []Rule{"batch.silent-host"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			request, _ := carriedRequest(g, w, "half done")
			w.Host.Hold(control.StageRequest, "")
			handsOn(g, w, request)
		},
	},
	{
		Name: "batch/idle-host-answers-nothing", Rules: []Rule{"batch.silent-host"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			requests := w.Host.Hold(control.StageRequest, "")
			w.Peer.AskRole(role, "never begun")
			w.Pass(3 * w.AckWait)
			next := w.Peer.AskRole(role, "another")
			w.Pass(w.AckWait)
			g.Expect(next.Deliveries()).To(BeEmpty(), "The seat must take no more requests")
			requests.Open()
			modelWorks(w, (*rig.Turn).Finish, next)
		},
	},
	staleStatus("batch/stale-status-and-no-events", control.StreamCut),
	staleStatus("batch/stale-status-and-silent-death", control.EndWithoutEvent),
}

// failsOnPoison answers as a provider does that cannot take one text, wherever in the conversation that is.
func failsOnPoison(g Gomega, fail func(*rig.Turn)) func(*rig.Turn) {
	return func(turn *rig.Turn) {
		copies := strings.Count(turn.Conversation(), poison)
		g.Expect(copies).To(BeNumerically("<=", 1), "The copies of a failing message in the session")
		if copies > 0 {
			fail(turn)
		} else {
			turn.Finish()
		}
	}
}

func holdsUpNoOther(name string, fail func(*rig.Turn)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.isolate"}, Slow: true,
		Run: func(g Gomega, w *World) {
			busy, model := humanTurn(g, w), failsOnPoison(g, fail)
			before, bad, after := w.Peer.DM("before"), w.Peer.DM(poison), w.Peer.DM("after")
			w.Pass(w.Moment)
			busy.Finish()
			modelWorks(w, model, before, after)
			modelWorks(w, func(turn *rig.Turn) {
				if slices.Contains(turn.Carried, bad.Name) {
					model(turn)
					return
				}
				g.Expect(turn.Conversation()).To(And(ContainSubstring(before.Text), ContainSubstring(after.Text)), "The conversation must go on")
				model(turn)
			}, w.Peer.DM("later"))
			g.Expect(bad).NotTo(BeAcked())
			w.Eventually(func() string { return w.Peer.Sees(w.Seat).Activity }).Should(ContainSubstring("fail"), "The activity on the roster must say what is wrong")
			g.Expect(w.Seat.Log()).To(ContainSubstring(bad.ID), "The log must name the message that fails")
		},
	}
}

// fullSession has the model refuse the seat's session. The first turn in another goes as given.
func fullSession(name string, first func(g Gomega, w *World, elsewhere *rig.Turn)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.isolate"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "a long story")
			dm, turn := carriedDM(g, w, "one too many")
			full := turn.Session
			leavesIt := func() {
				for refusals := 0; turn.Session == full; refusals, turn = refusals+1, w.Host.NextTurn() {
					g.Expect(refusals).To(BeNumerically("<", 8), "The refusals before the seat tries another session")
					turn.Refuse()
				}
			}
			leavesIt()
			first(g, w, turn)
			turn = w.Host.NextTurn()
			leavesIt()
			modelWorks(w, (*rig.Turn).Finish, dm)
		},
	}
}

// handsOn checks that the request of a host that does not answer goes to another holder.
func handsOn(g Gomega, w *World, request *rig.Message) {
	w.Eventually(w.Rival(role).Received).Within(3*w.AckWait).Should(ConsistOf(request.Name), "Another holder must get the request within three ack waits")
	g.Expect(w.Seat.Status()).NotTo(Equal("working"), "The status of a seat whose host does not answer")
}

func staleStatus(name string, unheard control.FaultName) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.stale-status"}, Needs: VirtualTime,
		Run: func(_ Gomega, w *World) {
			w.Host.Inject(control.Fault{Name: control.StaleStatus})
			w.Host.Inject(control.Fault{Name: unheard, Times: 1})
			modelWorks(w, (*rig.Turn).Finish, w.Peer.DM("are you there?"))
			modelWorks(w, (*rig.Turn).Finish, w.Peer.DM("and now?"))
		},
	}
}
