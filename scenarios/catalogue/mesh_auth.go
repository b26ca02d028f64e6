package catalogue

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

const brokerPassword = "planted-broker-password"

var meshAuth = []Scenario{
	{
		Name: "mesh/token", Rules: []Rule{"mesh.auth"},
		Broker: rig.TokenBroker(brokerToken),
		Seat:   withBrokerToken,
		Run:    servesBothKinds,
	},
	{
		Name: "mesh/user-and-password", Rules: []Rule{"mesh.auth"},
		Broker: rig.PasswordBroker("ada", brokerPassword),
		Seat:   rig.SeatSpec{Unset: []string{"COTAL_SERVERS"}}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.Env["COTAL_LINK"] = "cotal://ada:" + brokerPassword + "@" + w.Link.Address() + "/" + rig.Space
			w.Seat.Join()
			servesBothKinds(g, w)
		},
	},
	{
		Name: "mesh/wrong-token", Rules: []Rule{"mesh.auth"},
		Broker: rig.TokenBroker(brokerToken),
		Seat:   rig.SeatSpec{Env: map[string]string{"COTAL_TOKEN": "planted-wrong-token"}}, Manual: true,
		Run: neverJoins,
	},
	{
		Name: "mesh/tls", Rules: []Rule{"mesh.auth"},
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_TLS": "1"}}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.Trust(w.Link.RequireTLS())
			w.Seat.Join()
			servesBothKinds(g, w)
		},
	},
	{
		Name: "mesh/tls-untrusted", Rules: []Rule{"mesh.auth"},
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_TLS": "1"}}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Link.RequireTLS()
			neverJoins(g, w)
		},
	},
	{
		Name: "mesh/tls-not-offered", Rules: []Rule{"mesh.auth"},
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_TLS": "1"}}, Manual: true,
		Run: neverJoins,
	},
	underCreds(rig.Grant{}, Scenario{
		Name: "mesh/creds", Rules: []Rule{"mesh.auth"}, Slow: true,
		Run: func(g Gomega, w *World) {
			g.Expect(w.Peer.Sees(w.Seat).LifecycleUID).To(Equal(w.Seat.UID), "The lifecycleUid in presence")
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
			g.Expect(w.Broker.JetStream.DeleteConsumer(w.Context(), rig.TaskStream, "svc_"+w.Seat.Role)).To(Succeed(), "The rig's removal of the consumer")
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
}

// neverJoins starts a seat that must not get in. It may give up or keep trying.
func neverJoins(g Gomega, w *World) {
	w.Seat.Start()
	staysAbsent(g, w, "without a login that both sides accept")
}
