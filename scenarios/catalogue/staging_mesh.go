package catalogue

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// underCreds moves a scenario to a broker under static auth, where a step outside the grant fails it.
func underCreds(grant rig.Grant, s Scenario) Scenario {
	run, manual := s.Run, s.Manual
	s.Broker, s.Manual = rig.CredsBroker(), true
	s.Run = func(g Gomega, w *World) {
		w.Seat.UseCreds(grant)
		if !manual {
			w.Seat.Join()
		}
		// The denial is the cause of whatever else then goes wrong, so it is what is told.
		defer func() {
			for _, denied := range w.History().Of(history.Denied) {
				if strings.HasPrefix(denied.Detail, "Permissions Violation") {
					rig.Fail("Expected the seat to stay inside its grant, but the broker said: %s", denied.Detail)
				}
			}
		}()
		run(g, w)
		w.Pass(w.Moment)
	}
	return s
}

// triesBroker waits until the seat has tried to reach the broker, or has given up before that.
func triesBroker(w *World) {
	w.Await("the seat to try the broker", func() bool { return w.Link.Tries() > 0 || !w.Seat.Running() })
}

// staysAbsent checks that the seat's try at the broker leaves it off the roster.
func staysAbsent(g Gomega, w *World, when string) {
	triesBroker(w)
	w.Pass(2 * w.Moment)
	g.Expect(w.Seat.Joined()).To(BeFalse(), "The seat must not appear in presence %s", when)
}

// startsCutOff starts the seat with no way to the broker, and returns once a user can type at its host.
func startsCutOff(w *World) {
	w.Link.Cut()
	w.Seat.Start()
	w.Await("the seat to start its host, or to try the broker", func() bool { return w.Host.Serving() || w.Link.Tries() > 0 })
	if !w.Watch(5*w.Moment, w.Host.Serving) {
		rig.CannotStage("the seat says where its host is only once it has joined")
	}
}

var onTeam = rig.SeatSpec{Channels: []string{"team"}, Env: map[string]string{"COTAL_ALLOW_SUBSCRIBE": "team,ops.>"}}

// pulled calls cotal_inbox, and names the messages that it shows.
func pulled(turn *rig.Turn) string {
	return strings.Join(history.Marked(turn.Call("cotal_inbox", noArguments)), " ")
}

func namesOf(messages ...*rig.Message) string {
	names := make([]string, len(messages))
	for i, message := range messages {
		names[i] = message.Name
	}
	return strings.Join(names, " ")
}

const brokerToken = "planted-broker-token"

var withBrokerToken = rig.SeatSpec{Env: map[string]string{"COTAL_TOKEN": brokerToken}}

// awaitRebinding waits until the seat reads its DMs, its role and the further sources on a connection made after a step.
func awaitRebinding(w *World, step int, further ...string) {
	for _, source := range append(further, "dm", "svc_"+w.Seat.Role) {
		w.Await("the seat to read "+source+" on a new connection", func() bool { return bound(w, step, source) })
	}
	// The link shows a subscription or a pull before the broker has acted on it.
	w.RollCall()
}

// mendAndRebind mends the link, and is awaitRebinding since its first cut.
func mendAndRebind(w *World, further ...string) {
	w.Link.Mend()
	awaitRebinding(w, w.History().Of(history.LinkCut)[0].Step, further...)
}

// bound reports whether the seat has begun, since a step, to read "dm", a role's consumer or a "#channel".
func bound(w *World, step int, source string) bool {
	return slices.ContainsFunc(w.Seat.Entries(history.Bound), func(e history.Entry) bool { return e.Step >= step && reads(e, source) })
}

func reads(bound history.Entry, source string) bool {
	pattern, isChannel := strings.CutPrefix(bound.Detail, "#")
	channel, wantsChannel := strings.CutPrefix(source, "#")
	return bound.Detail == source || isChannel && wantsChannel && server.SubjectMatchesFilter(channel, pattern)
}

// showsAs waits until a peer sees the seat with that status.
func showsAs(w *World, status string) {
	w.Eventually(func() string { return w.Peer.Sees(w.Seat).Status }).Should(Equal(status), "The status that peers see")
}

// departs waits for a stopping seat to end, and checks that it has gone offline for good.
func departs(g Gomega, w *World) {
	w.Seat.ExitCode()
	var statuses []string
	for _, write := range w.Seat.Entries(history.Presence) {
		statuses = append(statuses, write.Detail)
	}
	g.Expect(statuses).To(ContainElement("offline"), "A clean stop must write offline to presence")
	g.Expect(statuses[slices.Index(statuses, "offline"):]).To(HaveEach("offline"), "No other status may follow offline")
}

// controlled is a seat that its manager can stop.
var controlled = rig.SeatSpec{Control: true}

// lingers begins a clean stop that may take its time, since the seat's offline gets no answer.
func lingers(w *World) {
	w.Link.LoseAnswers(func(p rig.Packet) bool {
		return rig.IsPresenceWrite(p) && bytes.Contains(p.Payload, []byte(`"offline"`))
	})
	w.Seat.Leave()
	w.Await("the seat to write offline, or to end", func() bool { return w.Seat.Status() == "offline" || !w.Seat.Running() })
}

// inboxShows checks that cotal_inbox shows these messages, in this order, and no other.
func inboxShows(g Gomega, turn *rig.Turn, messages ...*rig.Message) {
	offers(g, turn, "cotal_inbox")
	g.Expect(pulled(turn)).To(Equal(namesOf(messages...)), "The messages that cotal_inbox shows")
}

// longOutage outlasts the tries that the NATS client for JavaScript makes by default.
const longOutage = 30 * time.Second
