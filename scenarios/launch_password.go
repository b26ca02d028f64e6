package scenarios

import (
	"net/http"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/rig"
)

const passwordVariable = "OPENCODE_SERVER_PASSWORD"

var _ = add(
	Scenario{
		Name: "launch/password-supplied", Rules: []Rule{"launch.password"},
		Run: func(g Gomega, w *World) {
			g.Expect(statusWith(w, w.Host.Password)).To(Equal(http.StatusOK))
			g.Expect(statusWith(w, "a-guess")).To(Equal(http.StatusUnauthorized))
			g.Expect(statusWith(w, "")).To(Equal(http.StatusUnauthorized))
			w.Seat.Stop()
			g.Expect(w.Seat.Output()).NotTo(ContainSubstring(w.Host.Password))
		},
	},
	Scenario{
		Name: "launch/password-not-supplied", Rules: []Rule{"launch.password"},
		Seat: rig.SeatSpec{Unset: []string{passwordVariable}},
		Run: func(g Gomega, w *World) {
			g.Expect(statusWith(w, "")).To(Equal(http.StatusUnauthorized))
			handledDM(g, w, "are you there?")
		},
	},
	Scenario{
		Name: "launch/password-minted-per-launch", Rules: []Rule{"launch.password"}, Needs: Processes, Manual: true,
		Seat: rig.SeatSpec{Unset: []string{passwordVariable}},
		Run: func(g Gomega, w *World) {
			var last string
			for range 2 {
				opencode := w.Seat.Wrap(nil)
				w.Seat.Join()
				password := opencode.Await(rig.ForServer).Env[passwordVariable]
				g.Expect(password).To(And(MatchRegexp(`.{16}`), Not(Equal(last))), "Each launch mints a long password of its own.")
				g.Expect(statusWith(w, password)).To(Equal(http.StatusOK))
				g.Expect(w.Seat.CommandLines()).NotTo(ContainElement(ContainSubstring(password)))
				w.Seat.Stop()
				g.Expect(w.Seat.Output()).NotTo(ContainSubstring(password))
				last = password
			}
		},
	},
	Scenario{
		Name: "launch/password-of-the-tui", Rules: []Rule{"launch.password"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			opencode, tui := joinWithTUI(g, w, "hold")
			g.Expect(tui.Env).To(HaveKeyWithValue(passwordVariable, w.Host.Password))
			g.Expect(append(tui.Args, opencode.Await(rig.ForServer).Args...)).NotTo(ContainElement(ContainSubstring(w.Host.Password)),
				"Any user of the machine can read a command line.")
		},
	},
)

// statusWith is the server's answer to a request with that password.
func statusWith(w *World, password string) int {
	usual := w.Host.Password
	defer func() { w.Host.Password = usual }()
	w.Host.Password = password
	status, _ := w.Host.Request(http.MethodGet, w.Host.SessionPath(w.Host.Session()), nil)
	return status
}
