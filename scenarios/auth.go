package scenarios

import (
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

const brokerPassword = "planted-broker-password"

var _ = add(
	Scenario{
		Name: "mesh/token", Rules: []Rule{"mesh.auth"},
		Broker: rig.TokenBroker(brokerToken),
		Seat:   withBrokerToken,
		Run:    servesBothKinds,
	},
	Scenario{
		Name: "mesh/user-and-password", Rules: []Rule{"mesh.auth"},
		Broker: rig.PasswordBroker("ada", brokerPassword),
		Seat:   rig.SeatSpec{Unset: []string{"COTAL_SERVERS"}}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.Env["COTAL_LINK"] = "cotal://ada:" + brokerPassword + "@" + w.Link.Address() + "/" + rig.Space
			w.Seat.Join()
			servesBothKinds(g, w)
		},
	},
	Scenario{
		Name: "mesh/wrong-token", Rules: []Rule{"mesh.auth"},
		Broker: rig.TokenBroker(brokerToken),
		Seat:   rig.SeatSpec{Env: map[string]string{"COTAL_TOKEN": "planted-wrong-token"}}, Manual: true,
		Run: func(g Gomega, w *World) {
			neverJoins(g, w)
			g.Expect(w.Seat.Output()).NotTo(ContainSubstring("planted-wrong-token"))
		},
	},
	Scenario{
		Name: "mesh/tls", Rules: []Rule{"mesh.auth"},
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_TLS": "1"}}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.Trust(w.Link.RequireTLS())
			w.Seat.Join()
			servesBothKinds(g, w)
		},
	},
	Scenario{
		Name: "mesh/tls-untrusted", Rules: []Rule{"mesh.auth"},
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_TLS": "1"}}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Link.RequireTLS()
			neverJoins(g, w)
		},
	},
	Scenario{
		Name: "mesh/tls-not-offered", Rules: []Rule{"mesh.auth"},
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_TLS": "1"}}, Manual: true,
		Run: neverJoins,
	},
	underCreds(rig.Grant{}, Scenario{
		Name: "mesh/creds", Rules: []Rule{"mesh.auth"}, Slow: true,
		Run: func(g Gomega, w *World) {
			g.Expect(w.Peer.Sees(w.Seat).LifecycleUID).To(Equal(w.Seat.UID))
			servesBothKinds(g, w)
			w.Link.Cut()
			w.Link.Mend()
			servesBothKinds(g, w)
		},
	}),
	underCreds(rig.Grant{}, Scenario{
		Name: "mesh/creds-provisioned-late", Rules: []Rule{"mesh.auth", "mesh.join"}, Manual: true,
		Run: func(g Gomega, w *World) {
			// Start may provision the seat, so the consumer goes after it.
			w.Link.Cut()
			w.Seat.Start()
			g.Expect(w.Broker.JetStream.DeleteConsumer(w.Context(), rig.TaskStream, "svc_"+w.Seat.Role)).To(Succeed())
			w.Link.Mend()
			staysAbsent(g, w, "before it is provisioned")
			w.Seat.Provision()
			w.Seat.AwaitJoin()
			servesBothKinds(g, w)
		},
	}),
	underCreds(rig.Grant{}, Scenario{
		Name: "mesh/creds-once-task", Rules: []Rule{"mesh.auth", "once.confirmed"},
		Seat: managed,
		Run: func(g Gomega, w *World) {
			task, turn := confirmedTask(g, w)
			turn.Finish()
			w.Eventually(task).Should(BeReported("done"))
		},
	}),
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

// neverJoins starts a seat that must not get in. It may give up or keep trying.
func neverJoins(g Gomega, w *World) {
	w.Seat.Start()
	staysAbsent(g, w, "without a login that both sides accept")
}

// staysAbsent checks that the seat's try at the broker leaves it off the roster.
func staysAbsent(g Gomega, w *World, when string) {
	w.Await("the seat to try the broker", func() bool { return len(w.Seat.Entries(history.LinkUp)) > 0 })
	w.Pass(2 * w.Moment)
	g.Expect(w.Seat.Joined()).To(BeFalse(), "The seat must not appear in presence %s", when)
}
