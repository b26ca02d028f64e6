package scenarios

import (
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var _ = add(
	Scenario{
		Name: "stop/control", Rules: []Rule{"stop.control"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.UseControl()
			w.Seat.Join()
			g.Expect(w.Seat.ShutDown()).To(MatchJSON(`{"ok":true}`))
			g.Expect(w.Seat.ExitCode()).To(BeZero())
			departs(g, w)
		},
	},
	Scenario{
		Name: "stop/control-refusals", Rules: []Rule{"stop.control"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.UseControl()
			w.Seat.Join()
			for _, token := range []string{`"wrong"`, `""`, `null`, `"` + rig.ControlToken[1:] + `"`, `"` + rig.ControlToken + `x"`} {
				g.Expect(w.Seat.Tell(`{"token":`+token+`,"op":"shutdown"}`+"\n")).To(BeEmpty(), "the token %s gets no answer", token)
			}
			g.Expect(w.Seat.Tell(`{"token":"` + rig.ControlToken + `","op":"restart"}` + "\n")).To(MatchRegexp(`"ok":\s*false`))
			oversize := `{"pad":"` + strings.Repeat("x", 1<<20) + `","token":"` + rig.ControlToken + `","op":"shutdown"}` + "\n"
			for _, frame := range []string{"not json\n", oversize} {
				g.Expect(w.Seat.Tell(frame)).NotTo(MatchRegexp(`"ok":\s*true`))
			}
			handledDM(g, w, "the seat runs on")
		},
	},
	Scenario{
		Name: "stop/control-silent-client", Rules: []Rule{"stop.control"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.UseControl()
			w.Seat.Join()
			g.Expect(w.Seat.Tell(`{"token":`)).To(BeEmpty(), "a line that never ends is dropped")
			g.Expect(w.Seat.ShutDown()).To(MatchJSON(`{"ok":true}`))
		},
	},
	Scenario{
		Name: "stop/control-cannot-bind", Rules: []Rule{"stop.control"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.UseControl()
			w.Seat.Env["COTAL_CONTROL_SOCKET"] = w.Seat.WriteFile("a-file", "") + "/ctl.sock"
			g.Expect(refusedLaunch(g, w, w.Seat)).To(MatchRegexp(`(?i)control|ctl\.sock`), "a seat that its manager cannot stop must not join, and says why")
		},
	},
	Scenario{
		Name: "stop/control-after-a-crash", Rules: []Rule{"stop.control"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			socket := w.Seat.UseControl()
			w.Seat.Join()
			w.Seat.Crash()
			g.Expect(socket).To(BeAnExistingFile())
			w.Seat.Join()
			g.Expect(w.Seat.ShutDown()).To(MatchJSON(`{"ok":true}`), "the socket that the crash left is taken over")
		},
	},
)
