package scenarios

import (
	"net/http"
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var _ = add(
	Scenario{
		Name: "launch/inject", Rules: []Rule{"launch.inject"},
		Run: func(g Gomega, w *World) {
			g.Expect(servedConfig(g, w)).To(And(MatchRegexp(`"plugins?":\[[^\]]`), MatchRegexp(`"permissions?":[^\]}]*"allow"`)))
		},
	},
	Scenario{
		Name: "launch/inject-keeps-operator-config", Rules: []Rule{"launch.inject"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			config := writeOperatorConfig(w, `{"$schema": "https://opencode.ai/config.json", "permission": {"bash": "ask"},
				"mcp": {"operator-tools": {"type": "local", "command": ["true"], "enabled": false}}}`)
			before, _ := os.ReadFile(config)
			opencode := w.Seat.Wrap(nil)
			w.Seat.Join()
			g.Expect(opencode.Await(rig.ForServer).Env["OPENCODE_CONFIG_CONTENT"]).To(MatchRegexp(`"plugins?"`))
			g.Expect(servedConfig(g, w)).To(ContainSubstring("operator-tools"), "The operator's MCP servers still apply.")

			_, turn := carriedDM(g, w, "run something")
			turn.Begin(script.Step{Shell: "env"})
			w.Await("the command to run, or to ask", func() bool { return len(w.Host.Turns())+len(w.Host.Permissions()) > 0 })
			g.Expect(w.Host.Permissions()).To(BeEmpty(), "A command runs with nobody there to permit it.")
			g.Expect(turn.Resume()).To(ContainSubstring("PATH="))
			turn.Finish()

			g.Expect(os.ReadFile(config)).To(Equal(before))
			g.Expect(os.ReadFile(filepath.Join(filepath.Dir(config), "opencode.json"))).
				NotTo(MatchRegexp(`"(plugin|permission)s?"`), "The connector's config goes into none of the operator's files.")
			g.Expect(os.ReadDir(filepath.Dir(config))).To(HaveEach(HaveField("Name()",
				MatchRegexp(`^(opencode\.jsonc?|\.gitignore|package(-lock)?\.json|bun\.lock|node_modules|service\.json)$`))),
				"The operator's config folder holds only their files and OpenCode's own.")
		},
	},

	Scenario{
		Name: "launch/database", Rules: []Rule{"launch.database"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			neighbour := w.AddSeat(rig.SeatSpec{Name: "bob", Env: map[string]string{"COTAL_OPENCODE_HOME": w.Seat.Dir}})
			for _, seat := range []*rig.Seat{w.Seat, neighbour} {
				seat.Env["OPENCODE_DB"] = filepath.Join(w.Dir, "operator.db")
				opencode := seat.Wrap(nil)
				seat.Join()
				database := filepath.Join(w.Seat.AgentDir(seat.Name), "opencode.db")
				g.Expect(opencode.Await(rig.ForServer).Env).To(HaveKeyWithValue("OPENCODE_DB", database))
				if w.Tier == rig.Live {
					g.Expect(database).To(BeARegularFile())
				}
				g.Expect(os.ReadDir(filepath.Join(seat.Dir, rig.ProjectFolder))).To(BeEmpty(), "Nothing is dropped into the project.")
			}
		},
	},
)

func servedConfig(g Gomega, w *World) string {
	status, config := w.Host.Request(http.MethodGet, w.Host.OnLine("/config", "/api/config"), nil)
	g.Expect(status).To(Equal(http.StatusOK))
	return string(config)
}

// writeOperatorConfig adds a file beside the one in which the tier names its model.
func writeOperatorConfig(w *World, config string) string {
	return w.Seat.WriteFile(filepath.Join(rig.HomeFolder, ".config", "opencode", "opencode.jsonc"), config)
}
