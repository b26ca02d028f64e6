package catalogue

import (
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var meshJoin = []Scenario{
	{
		Name: "mesh/join", Rules: []Rule{"mesh.join"},
		Seat: rig.SeatSpec{Channels: []string{"ops"}},
		Run: func(g Gomega, w *World) {
			appeared := w.Seat.Entries(history.Presence)[0]
			subscribed := func(e history.Entry) bool { return reads(e, "#ops") && e.Step < appeared.Step }
			g.Expect(slices.ContainsFunc(w.Seat.Entries(history.Bound), subscribed)).
				To(BeTrue(), "The seat must subscribe to %s.chat.*.*.ops before it appears in presence", rig.Prefix)

			w.Eventually(func() string { return w.Peer.Sees(w.Seat).Card.ID }).Should(Equal(w.Seat.Principal()), "The card.id in presence")
			card := w.Peer.Sees(w.Seat).Card
			g.Expect([]string{card.Name, card.Role, card.Kind}).To(Equal([]string{w.Seat.Name, role, "agent"}), "The name, role and kind in presence")
			handledDM(g, w, "welcome")
		},
	},
	absentUntilBound("mesh/join-waits-for-dms", rig.DMStream),
	absentUntilBound("mesh/join-waits-for-role", rig.TaskStream),
	{
		Name: "mesh/join-broker-down", Rules: []Rule{"mesh.join"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Link.Cut()
			w.Seat.Start()
			triesBroker(w)
			w.Pass(5 * w.Moment)
			g.Expect(w.Seat.Running()).To(BeTrue(), "The seat must keep trying a broker that is down")

			w.Link.Mend()
			w.Seat.AwaitJoin()
			handledDM(g, w, "you made it")
		},
	},
	{
		Name: "mesh/join-bare-broker", Rules: []Rule{"mesh.join"},
		Broker: rig.BrokerSpec{Bare: true},
		Run: func(g Gomega, w *World) {
			serves(g, w, w.Peer.AskRole(role, "first in this space"))
		},
	},
	{
		Name: "mesh/bad-envelopes", Rules: []Rule{"mesh.bad-envelope"},
		Seat: rig.SeatSpec{Channels: []string{"ops"}},
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "before the bad ones")
			var bad []*rig.Message
			for _, spoil := range spoilers {
				for _, letter := range []rig.Letter{{Kind: history.DM}, {Kind: history.RoleRequest, To: role}, {Kind: history.Mention, To: "ops"}} {
					letter.Text, letter.Spoil = "do not show this", spoil
					bad = append(bad, w.Peer.Send(letter))
				}
			}
			for _, letter := range []rig.Letter{{Kind: history.DM}, {Kind: history.RoleRequest, To: role}} {
				letter.Text = "this one is fine"
				good := w.Peer.Send(letter)
				w.Eventually(good).Within(w.AckWait/2).Should(BeCarried(), "A bad envelope must not hold up a later message")
				servesOnly(g, w, good)
			}

			for _, m := range bad {
				if m.Kind.Durable() {
					w.Await(m.String()+" to be terminated or acked, so that it does not come back for good", func() bool {
						return len(m.Entries(history.Terminated, history.Acked)) > 0
					})
				}
			}
			w.Pass(w.Moment)
			for _, m := range bad {
				g.Expect(m).NotTo(BeCarried(), "It is a bad envelope")
			}
		},
	},
	{
		Name: "mesh/unknown-fields", Rules: []Rule{"mesh.bad-envelope"},
		Run: func(g Gomega, w *World) {
			dm := w.Peer.Send(rig.Letter{Kind: history.DM, Text: "from a newer peer", Edit: func(envelope map[string]any) {
				envelope["priority"] = map[string]int{"level": 3}
				envelope["parts"] = append(envelope["parts"].([]any), map[string]any{"kind": "com.example.sticker", "name": "wave"})
			}})
			g.Expect(w.Host.NextTurn()).To(Carry(dm))
		},
	},
}

// absentUntilBound keeps the seat from its consumer on one stream.
func absentUntilBound(name, stream string) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"mesh.join"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Link.Lose(func(p rig.Packet) bool {
				return strings.HasPrefix(p.Subject, "$JS.API.CONSUMER.") && strings.Contains(p.Subject, stream)
			})
			w.Seat.Start()
			staysAbsent(g, w, "before it has its consumer on "+stream)

			w.Link.Mend()
			w.Seat.AwaitJoin()
		},
	}
}

var spoilers = []rig.Spoiler{
	rig.Truncated,
	edited(func(envelope map[string]any) { delete(envelope, "id") }),
	edited(func(envelope map[string]any) { envelope["id"] = 7 }),
	rig.Spoofed,
	func(subject string, envelope map[string]any) (string, []byte) {
		const stranger = "stranger.peer"
		envelope["from"] = map[string]string{"id": stranger, "name": "stranger"}
		payload, _ := json.Marshal(envelope)
		return strings.Replace(subject, rig.PeerPrincipal, stranger, 1), payload
	},
}

func edited(edit func(envelope map[string]any)) rig.Spoiler {
	return func(subject string, envelope map[string]any) (string, []byte) {
		edit(envelope)
		payload, _ := json.Marshal(envelope)
		return subject, payload
	}
}
