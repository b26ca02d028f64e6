package catalogue

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var presences = []Scenario{
	{
		Name: "presence/working-and-idle", Rules: []Rule{"presence.status"},
		Run: func(g Gomega, w *World) {
			showsAs(w, "idle")
			_, turn := carriedDM(g, w, "work")
			showsAs(w, "working")
			turn.Finish()
			showsAs(w, "idle")

			humanTurn(g, w).Fail()
			showsAs(w, "idle")
		},
	},
	{
		Name: "presence/waiting", Rules: []Rule{"presence.status"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			turn.Begin(script.Step{Permission: "env"})
			showsAs(w, "waiting")
			w.Host.Decide("once")
			turn.Resume()
			showsAs(w, "working")
		},
	},
	{
		Name: "presence/heartbeat", Rules: []Rule{"presence.status"}, Slow: true,
		Run: func(g Gomega, w *World) {
			showsAs(w, "idle")
			for range 2 {
				before := w.Peer.Sees(w.Seat).TS
				w.Pass(rig.PresenceTTL + w.Moment)
				g.Expect(w.Peer.Sees(w.Seat).TS).To(BeNumerically(">", before), "Heartbeats must keep the presence entry, and its ts, fresh")
			}
		},
	},
	{
		Name: "presence/departure", Rules: []Rule{"presence.departure"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			w.Seat.Leave()
			departs(g, w)
		},
	},
	{
		Name: "presence/departure-amid-events", Rules: []Rule{"presence.departure"}, Seat: controlled, Slow: true,
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "still running at the stop")
			lingers(w)
			// The host may be gone by now, in which case there is nothing left to tempt the seat with.
			_ = rig.Catch(turn.Finish)
			departs(g, w)
		},
	},
	{
		Name: "presence/departure-past-a-hung-write", Rules: []Rule{"presence.hung-write"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			w.Link.LoseAnswers(rig.IsPresenceWrite)
			humanTurn(g, w)
			w.Seat.Leave()
			departs(g, w)
		},
	},
	{
		Name: "presence/subagent-asks", Rules: []Rule{"presence.person"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			humanTurn(g, w).Subagent("look into it").Begin(script.Step{Permission: "env"})
			showsAs(w, "waiting")
			w.Host.Interrupt("")
			showsAs(w, "idle")
		},
	},
	{
		Name: "presence/subagent-must-ask", Rules: []Rule{"presence.person"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			writeOperatorConfig(w, `{"agent": {"general": {"permission": {"bash": "ask"}}}}`)
			w.Seat.Join()
			parent := humanTurn(g, w)
			waitsOrGoesOn(w, script.Step{Shell: "env"}, parent, parent.Subagent("look into it"))
		},
	},
	{
		Name: "presence/question", Rules: []Rule{"presence.person"},
		Run: func(g Gomega, w *World) { waitsOrGoesOn(w, asksAQuestion, humanTurn(g, w)) },
	},
	{
		Name: "presence/question-at-the-tui", Rules: []Rule{"presence.person"}, Uses: []Rule{"launch.tui"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			joinWithTUI(g, w, "hold")
			waitsOrGoesOn(w, asksAQuestion, humanTurn(g, w))
		},
	},
}

var asksAQuestion = script.Step{Tool: &script.ToolCall{Name: "question", Input: arguments{"questions": []arguments{{
	"question": "Which one?", "header": "Choice", "options": []arguments{{"label": "This", "description": "The first"}},
}}}}}

// waitsOrGoesOn has the model do what may need a person, in the last of some turns that are within each other.
func waitsOrGoesOn(w *World, step script.Step, turns ...*rig.Turn) {
	turns[len(turns)-1].Begin(step)
	w.Await("the turn to go on, or the roster to say waiting", func() bool { return w.Host.HasNextTurn() || w.Seat.Status() == "waiting" })
	if !w.Host.HasNextTurn() {
		for _, turn := range turns {
			turn.Stop()
		}
		showsAs(w, "idle")
	}
}
