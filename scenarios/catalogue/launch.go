package catalogue

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var launchUnsupported = []Scenario{
	unsupportedFlag("launch/unsupported-resume", `(?i)resum`, "--resume", "ses_earlier"),
	unsupportedFlag("launch/unsupported-tool-sharing", `(?i)shar|mcp`, "--share-tools", "github"),
}

func unsupportedFlag(name, reason string, args ...string) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"launch.unsupported"}, Seat: rig.SeatSpec{Args: args}, Manual: true,
		Run: func(g Gomega, w *World) {
			g.Expect(refusedLaunch(g, w, w.Seat)).To(And(MatchRegexp(reason), Not(MatchRegexp(`(?i)unknown (flag|option)`))),
				"The refusal must say what is not supported")
		},
	}
}

var launchConfig = []Scenario{
	{
		Name: "launch/inject", Rules: []Rule{"launch.inject"},
		Run: func(g Gomega, w *World) {
			g.Expect(servedConfig(g, w)).To(And(MatchRegexp(`"plugins?":\[[^\]]`), MatchRegexp(`"permissions?":[^\]}]*"allow"`)),
				"The server's config must have the plugin, and allow its permissions")
		},
	},
	{
		Name: "launch/inject-keeps-operator-config", Rules: []Rule{"launch.inject"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			config := writeOperatorConfig(w, `{"$schema": "https://opencode.ai/config.json", "permission": {"bash": "ask"},
				"mcp": {"operator-tools": {"type": "local", "command": ["true"], "enabled": false}}}`)
			before, _ := os.ReadFile(config)
			opencode := w.Seat.Wrap(nil)
			w.Seat.Join()
			g.Expect(opencode.Host(w.Seat).Env["OPENCODE_CONFIG_CONTENT"]).To(MatchRegexp(`"plugins?"`), "The plugin must come in OPENCODE_CONFIG_CONTENT")
			g.Expect(servedConfig(g, w)).To(ContainSubstring("operator-tools"), "The operator's MCP servers still apply.")

			_, turn := carriedDM(g, w, "run something")
			turn.Begin(script.Step{Shell: "env"})
			w.Await("the command to run, or to ask", func() bool { return len(w.Host.Turns())+len(w.Host.Permissions()) > 0 })
			g.Expect(w.Host.Permissions()).To(BeEmpty(), "A command runs with nobody there to permit it.")
			g.Expect(turn.Resume()).To(ContainSubstring("PATH="), "A command must run without asking for permission")
			turn.Finish()

			g.Expect(os.ReadFile(config)).To(Equal(before), "The operator's config file must stay as it was")
			g.Expect(os.ReadFile(filepath.Join(filepath.Dir(config), "opencode.json"))).
				NotTo(MatchRegexp(`"(plugin|permission)s?"`), "The connector's config goes into none of the operator's files.")
			g.Expect(os.ReadDir(filepath.Dir(config))).To(HaveEach(HaveField("Name()",
				MatchRegexp(`^(opencode\.jsonc?|\.gitignore|package(-lock)?\.json|bun\.lock|node_modules|service\.json)$`))),
				"The operator's config folder holds only their files and OpenCode's own.")
		},
	},

	{
		Name: "launch/database", Rules: []Rule{"launch.database"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			neighbour := w.AddSeat(rig.SeatSpec{Name: "bob", Env: map[string]string{"COTAL_OPENCODE_HOME": w.Seat.Dir}})
			for _, seat := range []*rig.Seat{w.Seat, neighbour} {
				seat.Env["OPENCODE_DB"] = filepath.Join(w.Dir, "operator.db")
				opencode := seat.Wrap(nil)
				seat.Join()
				database := filepath.Join(w.Seat.AgentDir(seat.Name), "opencode.db")
				g.Expect(opencode.Host(seat).Env["OPENCODE_DB"]).To(Equal(database), "The server's OPENCODE_DB")
				if !w.History().Exact { // The fake keeps no database.
					g.Expect(database).To(BeARegularFile(), "The seat's database must be in its own folder")
				}
				g.Expect(os.ReadDir(filepath.Join(seat.Dir, rig.ProjectFolder))).To(BeEmpty(), "Nothing is dropped into the project.")
			}
		},
	},
}

func servedConfig(g Gomega, w *World) string {
	status, config := w.Host.Request(http.MethodGet, w.Host.OnLine("/config", "/api/config"), nil)
	g.Expect(status).To(Equal(http.StatusOK), "The server must answer a request for its config")
	return string(config)
}

// writeOperatorConfig adds a file beside the one in which the tier names its model.
func writeOperatorConfig(w *World, config string) string {
	return w.Seat.WriteFile(filepath.Join(rig.HomeFolder, ".config", "opencode", "opencode.jsonc"), config)
}

const passwordVariable = "OPENCODE_SERVER_PASSWORD"

var launchPassword = []Scenario{
	{
		Name: "launch/password-supplied", Rules: []Rule{"launch.password"},
		Run: func(g Gomega, w *World) {
			g.Expect(statusWith(w, w.Host.Password)).To(Equal(http.StatusOK), "The server must accept the supplied password")
			g.Expect(statusWith(w, "a-guess")).To(Equal(http.StatusUnauthorized), "The server must refuse a wrong password")
			g.Expect(statusWith(w, "")).To(Equal(http.StatusUnauthorized), "The server must refuse a request without a password")
			w.Seat.Stop()
			g.Expect(w.Seat.Output()).NotTo(ContainSubstring(w.Host.Password), "The seat must not print the password")
		},
	},
	{
		Name: "launch/password-not-supplied", Rules: []Rule{"launch.password"},
		Seat: rig.SeatSpec{Unset: []string{passwordVariable}},
		Run: func(g Gomega, w *World) {
			g.Expect(statusWith(w, "")).To(Equal(http.StatusUnauthorized), "The server must have a password even if none is supplied")
			handledDM(g, w, "are you there?")
		},
	},
	{
		Name: "launch/password-minted-per-launch", Rules: []Rule{"launch.password"}, Needs: Processes, Manual: true,
		Seat: rig.SeatSpec{Unset: []string{passwordVariable}},
		Run: func(g Gomega, w *World) {
			var last string
			for range 2 {
				opencode := w.Seat.Wrap(nil)
				w.Seat.Join()
				password := opencode.Host(w.Seat).Env[passwordVariable]
				g.Expect(password).To(And(MatchRegexp(`.{16}`), Not(Equal(last))), "Each launch mints a long password of its own.")
				g.Expect(statusWith(w, password)).To(Equal(http.StatusOK), "The server must accept the password that it was launched with")
				g.Expect(w.Seat.CommandLines()).NotTo(ContainElement(ContainSubstring(password)), "No command line may hold the password")
				w.Seat.Stop()
				g.Expect(w.Seat.Output()).NotTo(ContainSubstring(password), "The seat must not print the password")
				last = password
			}
		},
	},
	{
		Name: "launch/password-of-the-tui", Rules: []Rule{"launch.password"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			opencode, tui := joinWithTUI(g, w, "hold")
			g.Expect(tui.Env).To(HaveKeyWithValue(passwordVariable, w.Host.Password), "The TUI must get the password in its environment")
			g.Expect(append(tui.Args, opencode.Host(w.Seat).Args...)).NotTo(ContainElement(ContainSubstring(w.Host.Password)),
				"Any user of the machine can read a command line.")
		},
	},
}

var launchVersion = []Scenario{
	versionIsRefused("launch/version-below-the-floor", 1, "1.15.9"),
	versionIsRefused("launch/version-too-old", 1, "0.16.3"),
	versionIsRefused("launch/version-too-new", 2, "3.2.1"),
	{
		Name: "launch/version-oldest-supported", Rules: []Rule{"launch.version"}, Manual: true,
		Run: func(g Gomega, w *World) {
			claimVersion(w, w.Host.OnLine("1.16.0", "2.0.0"))
			w.Seat.Join()
			handledDM(g, w, "are you there?")
		},
	},
	{
		Name: "launch/version-unknown", Rules: []Rule{"launch.version"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			opencode := w.Seat.Wrap(map[rig.Use]string{rig.ForVersion: "echo nightly-build; exit"})
			g.Expect(refusedLaunch(g, w, w.Seat)).To(ContainSubstring("nightly-build"), "The refusal must quote the version that it does not know")
			g.Expect(opencode.Calls(rig.ForServer)).To(BeEmpty(), "No server may start on an unknown version")

			w.Seat.Env["COTAL_OPENCODE_BIN"] = filepath.Join(w.Dir, "not-installed")
			g.Expect(refusedLaunch(g, w, w.Seat)).To(ContainSubstring("not-installed"), "The refusal must name the binary that is missing")
		},
	},
}

// claimVersion makes the seat's opencode say that it is this version.
func claimVersion(w *World, version string) {
	if w.Tier == rig.Virtual {
		w.Seat.Version = version
		return
	}
	w.Seat.Wrap(map[rig.Use]string{rig.ForVersion: "echo '" + w.Host.OnLine("", "opencode v") + version + "'; exit"})
}

func versionIsRefused(name string, line int, version string) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"launch.version"}, Line: line, Manual: true,
		Run: func(g Gomega, w *World) {
			claimVersion(w, version)
			output := refusedLaunch(g, w, w.Seat)
			g.Expect(output).To(ContainSubstring(version), "The refusal names the version that was found.")
			g.Expect(strings.ReplaceAll(output, version, "")).
				To(And(MatchRegexp(`\b1\.(x|16)`), MatchRegexp(`\b2\.(x|0)`)), "The refusal names both supported lines.")
		},
	}
}
