package catalogue

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	brokerIsDown("mesh/join-broker-down", 5*time.Second),
	brokerIsDown("mesh/join-broker-down-for-long", longOutage),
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
			for _, flaw := range slices.Sorted(maps.Keys(spoilers)) {
				for _, letter := range []rig.Letter{{Kind: history.DM}, {Kind: history.RoleRequest, To: role}, {Kind: history.Mention, To: "ops"}} {
					letter.Text, letter.Spoil = flaw, spoilers[flaw]
					bad = append(bad, w.Peer.Send(letter))
				}
			}
			noneIsShown := func() {
				g.Expect(w.Seat.Running()).To(BeTrue(), "The seat must outlive any envelope")
				for _, m := range bad {
					g.Expect(m.Submissions()).To(BeEmpty(), "%s must not reach the model: %s", m, strings.TrimSuffix(m.Text, history.Mark(m.Name)))
				}
			}
			for _, letter := range []rig.Letter{{Kind: history.DM}, {Kind: history.RoleRequest, To: role}} {
				letter.Text = "this one is fine"
				good := w.Peer.Send(letter)
				w.Until(w.AckWait/2, func() bool { return len(w.Host.Turns()) > 0 || !w.Seat.Running() })
				noneIsShown()
				w.Eventually(good).Within(0).Should(BeCarried(), "A bad envelope must not hold up a later message")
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
			noneIsShown()
		},
	},
	{
		// These have no text to follow, and a seat may show them or not.
		Name: "mesh/odd-envelopes", Rules: []Rule{"mesh.bad-envelope"},
		Run: func(g Gomega, w *World) {
			w.Host.FinishTurns()
			subject := rig.Prefix + ".inst." + w.Seat.Principal() + "." + rig.PeerPrincipal
			for i, rest := range []string{``, `,"parts":[]`, `,"parts":[null]`, `,"parts":"text"`, `,"parts":[{"kind":"text","text":7}]`} {
				payload := fmt.Sprintf(`{"id":"odd-%d","from":{"id":%q}%s}`, i, rig.PeerPrincipal, rest)
				g.Expect(w.Broker.JetStream.Publish(w.Context(), subject, []byte(payload))).Error().NotTo(HaveOccurred())
			}
			w.Pass(w.Moment)
			g.Expect(w.Seat.Running()).To(BeTrue(), "The seat must outlive an envelope that has no sender's name and no text")
			w.Eventually(w.Peer.DM("this one is fine")).Within(w.AckWait/2).Should(BeAcked(), "An envelope without text must not hold up a later message")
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

func brokerIsDown(name string, outage time.Duration) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"mesh.join"}, Manual: true, Slow: outage >= longOutage,
		Run: func(g Gomega, w *World) {
			w.Link.Cut()
			w.Seat.Start()
			triesBroker(w)
			w.Pass(outage)
			g.Expect(w.Seat.Running()).To(BeTrue(), "The seat must keep trying a broker that is down")

			w.Link.Mend()
			w.Seat.AwaitJoin()
			handledDM(g, w, "you made it")
		},
	}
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

var spoilers = map[string]rig.Spoiler{
	"it is not JSON":                   rig.Truncated,
	"its from.id is not its subject's": rig.Spoofed,
	"it has no id":                     edited(func(envelope map[string]any) { delete(envelope, "id") }),
	"its id is a number":               edited(func(envelope map[string]any) { envelope["id"] = 7 }),
	"it has no from":                   edited(func(envelope map[string]any) { delete(envelope, "from") }),
	"its from is a string":             edited(func(envelope map[string]any) { envelope["from"] = rig.PeerPrincipal }),
	"it is a list": func(subject string, envelope map[string]any) (string, []byte) {
		payload, _ := json.Marshal([]any{envelope})
		return subject, payload
	},
	// The world knows a message by its bytes, so each has blanks of its own.
	"it is null": func(subject string, _ map[string]any) (string, []byte) {
		return subject, []byte("null" + strings.Repeat(" ", len(subject)))
	},
	"its sender's owner is neither local nor a user": func(subject string, envelope map[string]any) (string, []byte) {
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
