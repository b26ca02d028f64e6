package scenarios

import (
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/internal/realopencode"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// listModels runs the connector's catalog to its end, and returns what it lists.
func listModels(g Gomega, w *World) string {
	w.Seat.Start()
	g.Expect(w.Seat.ExitCode()).To(BeZero(), "The catalog failed. Its output:\n%s", w.Seat.Output())
	expectNothingRuns(w, w.Seat)
	w.Eventually(w.Seat.Stdout).Within(w.Moment).Should(ContainSubstring(realopencode.Model))
	return w.Seat.Stdout()
}

var _ = add(
	Scenario{
		Name: "models/catalog", Rules: []Rule{"models.catalog"}, Needs: Processes, Manual: true,
		Seat: rig.SeatSpec{Command: "models"},
		Run: func(g Gomega, w *World) {
			g.Expect(listModels(g, w)).To(MatchRegexp("(?s)" + realopencode.OtherModel + ".*" + realopencode.Variant))
			g.Expect(w.Seat.Joined()).To(BeFalse())
		},
	},
	Scenario{
		Name: "models/catalog-refresh", Rules: []Rule{"models.catalog"}, Needs: Processes, Manual: true,
		Seat: rig.SeatSpec{Command: "models", Args: []string{"--refresh"}},
		Run: func(g Gomega, w *World) {
			opencode := w.Seat.Wrap(nil)
			listModels(g, w)
			if w.Line == 1 { // 2.x has no such switch.
				g.Expect(opencode.Calls(rig.ForModels)).To(ContainElement(HaveField("Args", ContainElement("--refresh"))))
			}
		},
	},
	Scenario{
		Name: "models/catalog-binary", Rules: []Rule{"models.catalog"}, Needs: Processes, Manual: true,
		Seat: rig.SeatSpec{Command: "models"},
		Run: func(g Gomega, w *World) {
			const broken = "exit 9"
			wrong := w.Seat.Wrap(map[rig.Use]string{rig.ForVersion: broken, rig.ForModels: broken, rig.ForServer: broken})
			right := w.Seat.Wrap(nil)
			w.Seat.Env["COTAL_OPENCODE_RESOLVED_BIN"] = wrong.Path
			listModels(g, w)

			// This is a binary that came onto PATH after the manager had resolved another.
			w.Seat.Env["PATH"] = filepath.Dir(wrong.Path) + string(filepath.ListSeparator) + os.Getenv("PATH")
			w.Seat.Env["COTAL_OPENCODE_RESOLVED_BIN"] = right.Path
			delete(w.Seat.Env, "COTAL_OPENCODE_BIN")
			listModels(g, w)
		},
	},
)
