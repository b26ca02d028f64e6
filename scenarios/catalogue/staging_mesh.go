package catalogue

import (
	"strings"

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

// staysAbsent checks that the seat's try at the broker leaves it off the roster.
func staysAbsent(g Gomega, w *World, when string) {
	w.Await("the seat to try the broker", func() bool { return len(w.Seat.Entries(history.LinkUp)) > 0 })
	w.Pass(2 * w.Moment)
	g.Expect(w.Seat.Joined()).To(BeFalse(), "The seat must not appear in presence %s", when)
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

func bound(w *World, step int, source string) bool {
	return len(w.History().Where(func(e history.Entry) bool {
		return e.Step >= step && e.Kind == history.Bound && e.Seat == w.Seat.Name && e.Detail == source
	})) > 0
}

// showsAs waits until a peer sees the seat with that status.
func showsAs(w *World, status string) {
	w.Eventually(func() string { return w.Peer.Sees(w.Seat).Status }).Should(Equal(status))
}

// departs waits for a stopping seat to end, and checks its last presence write.
func departs(g Gomega, w *World) {
	w.Seat.ExitCode()
	var statuses []string
	for _, write := range w.Seat.Entries(history.Presence) {
		statuses = append(statuses, write.Detail)
	}
	g.Expect(statuses[len(statuses)-1]).To(Equal("offline"), "the last of %v", statuses)
	g.Expect(statuses[:len(statuses)-1]).NotTo(ContainElement("offline"), "nothing may follow offline")
}

// lingers begins a stop that takes its time, since the seat's last presence write gets no answer.
func lingers(w *World) {
	w.Link.LoseAnswers(rig.IsPresenceWrite)
	w.Seat.Terminate()
	w.Await("the seat to write offline", func() bool { return w.Seat.Status() == "offline" || !w.Seat.Running() })
}
