package catalogue

import (
	"fmt"
	"net/http"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var meshReconnect = []Scenario{
	lostLink("mesh/lost-link", rig.PresenceTTL+2*time.Second, 0),
	lostLink("mesh/lost-link-for-long", longOutage, 0),
	lostLink("mesh/lost-link-for-minutes", 5*time.Minute, VirtualTime),
	{
		Name: "mesh/long-outage", Rules: []Rule{"mesh.recreate"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			w.Link.Cut()
			w.Pass(30 * w.AckWait)
			w.Link.Mend()
			awaitPresence(w)
			servesBothKinds(g, w)
		},
	},
	{
		Name: "mesh/turn-ends-while-cut", Rules: []Rule{"mesh.reconnect", "batch.dedupe"},
		Run: func(g Gomega, w *World) {
			request, turn := carriedRequest(g, w, "check the diff")
			w.Link.Cut()
			turn.Finish()
			w.Host.AwaitIdle()
			w.Link.Mend()
			w.Eventually(request).Should(BeAcked())
			g.Expect(request.Turns()).To(HaveLen(1), "Work that was done must not run again")
		},
	},
	{
		Name: "mesh/broker-restart", Rules: []Rule{"mesh.reconnect"},
		Broker: rig.BrokerSpec{Durable: true},
		Run: func(g Gomega, w *World) {
			held, turn := carriedDM(g, w, "in a turn when the broker goes")
			w.StopBroker()
			w.RestartBroker()
			awaitPresence(w)
			finishAndAck(g, w, turn, held)
			servesBothKinds(g, w)
		},
	},
	{
		Name: "mesh/broker-forgets", Rules: []Rule{"mesh.recreate"},
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "before the restart")
			w.StopBroker()
			w.RestartBroker()
			awaitRebinding(w, w.History().Of(history.BrokerUp)[0].Step)
			servesBothKinds(g, w)
		},
	},
	{
		Name: "mesh/subscribes-again", Rules: []Rule{"mesh.reconnect"},
		Seat: rig.SeatSpec{Channels: []string{"team"}},
		Run: func(_ Gomega, w *World) {
			w.Link.Cut()
			mendAndRebind(w, "#team")
		},
	},
	{
		Name: "mesh/channels-after-reconnect", Rules: []Rule{"mesh.reconnect", "attention.modes"},
		Seat: rig.SeatSpec{Channels: []string{"team"}},
		Run: func(g Gomega, w *World) {
			w.Link.Cut()
			mendAndRebind(w, "#team")
			mention := w.Peer.Mention("team", "are you back?")
			g.Expect(w.Host.NextTurn()).To(Carry(mention))
		},
	},
	{
		Name: "mesh/reconnect-tool", Rules: []Rule{"mesh.reconnect"},
		Run: func(g Gomega, w *World) {
			request, turn := carriedDM(g, w, "your link looks stuck")
			asked := len(w.History().Entries)
			before := w.Peer.Sees(w.Seat)
			callsReconnect(g, w, turn, asked)
			finishAndAck(g, w, turn, request)
			awaitRebinding(w, asked)
			awaitPresence(w)
			g.Expect(w.Peer.Sees(w.Seat).LifecycleUID).To(Equal(before.LifecycleUID), "The lifecycleUid in presence, after the reconnect")
			servesBothKinds(g, w)
		},
	},
	{
		Name: "mesh/reconnect-command", Rules: []Rule{"mesh.reconnect"},
		Run: func(g Gomega, w *World) {
			asked := len(w.History().Entries)
			command := map[string]string{w.Host.OnLine("command", "name"): "reconnect", w.Host.OnLine("arguments", "text"): ""}
			w.Host.Begin(http.MethodPost, w.Host.SessionPath(w.Host.Session())+"/command", command)
			// The command may do the work itself, or ask the model to.
			w.Await("/reconnect to start a turn or rebuild the link", func() bool { return len(w.Host.Turns()) > 0 || bound(w, asked, "dm") })
			if !bound(w, asked, "dm") {
				turn := w.Host.NextTurn()
				g.Expect(turn.Text).To(ContainSubstring("cotal_reconnect"), "The prompt of /reconnect must name the tool")
				callsReconnect(g, w, turn, asked)
				turn.Finish()
			}
			awaitRebinding(w, asked)
			servesBothKinds(g, w)
		},
	},
}

func lostLink(name string, outage time.Duration, needs Need) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"mesh.reconnect"}, Needs: needs, Slow: outage >= longOutage,
		Run: func(g Gomega, w *World) {
			w.Link.Cut()
			missed := w.Peer.DM("sent while the link was down")
			w.Pass(outage)
			w.Link.Mend()
			awaitPresence(w)
			serves(g, w, missed)
			serves(g, w, w.Peer.AskRole(w.Seat.Role, "check the diff"))
		},
	}
}

// callsReconnect has the model call the tool, and waits for a connection that was made after a step.
func callsReconnect(g Gomega, w *World, turn *rig.Turn, step int) {
	offers(g, turn, "cotal_reconnect")
	result := turn.Call("cotal_reconnect", noArguments)
	w.Await(fmt.Sprintf("a new connection to the broker after cotal_reconnect said %.80q", result), func() bool {
		return last(w.Seat.Entries(history.LinkUp)).Step >= step
	})
}

func awaitPresence(w *World) {
	w.Await("the seat to be back in presence", func() bool { return w.Peer.Sees(w.Seat).Card.ID == w.Seat.Principal() })
}
