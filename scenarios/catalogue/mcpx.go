package catalogue

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var mcpxPlugin = []Scenario{
	{
		Name: "mcpx/alone", Rules: []Rule{"mcpx.load"}, Manual: true,
		Run: func(g Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w)
			g.Expect(turn.Environment()).To(And(
				HaveKeyWithValue("MCPX_SESSION_ID", turn.Session), HaveKeyWithValue("MCPX_DAEMON_ENDPOINT", daemon.Target()),
				HaveKey("PATH"), HaveKey("HOME"), Not(HaveKey("MCPX_SOCKET")), Not(HaveKey("MCPX_SESSION"))),
				"A command must get mcpx's variables beside the server's own")
			g.Expect(w.Seat.Entries(history.LinkUp)).To(BeEmpty(), "mcpx alone needs no broker")
			g.Expect(toolsLike(turn, "cotal_")).To(BeEmpty(), "mcpx alone must offer no Cotal tool")
			turn.Finish()
			w.Seat.Stop()
		},
	},
	{
		Name: "mcpx/child-identity", Rules: []Rule{"mcpx.load", "env.before-first-command"}, Manual: true,
		Run: func(g Gomega, w *World) {
			parent := mcpxTurn(w)
			child := parent.Subagent("run a command")
			variables := child.Environment()
			g.Expect(variables).To(And(HaveKeyWithValue("MCPX_SESSION_ID", child.Session), Not(HaveKey("MCPX_DAEMON_ENDPOINT"))),
				"A subagent's command must get its own session's id, and no daemon where none runs")
			if w.Line == 1 {
				g.Expect(variables).To(And(HaveKeyWithValue("MCPX_PARENT_SESSION_ID", parent.Session), HaveKeyWithValue("MCPX_SESSION_DEPTH", "1")),
					"A subagent's command must get its parent's id and its depth")
			}
		},
	},
	{
		Name: "env/one-writer", Rules: []Rule{"env.one-writer", "mcpx.load"}, Manual: true,
		Seat: rig.SeatSpec{Args: []string{"--mcpx"}, Env: map[string]string{"EDITOR": "ed", "MCPX_PLUGIN_TOOLS": "1"}},
		Run: func(g Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			w.Seat.Join()
			dm, turn := carriedDM(g, w, "run a command")
			g.Expect(turn.Environment()).To(And(
				HaveKeyWithValue("MCPX_SESSION_ID", turn.Session), HaveKeyWithValue("EDITOR", "ed"), HaveKey("PATH"), Not(ContainElement(w.Host.Password))),
				"A command must get the variables of both mcpx and the seat, but not the password")
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "1"})).To(ContainSubstring("ran on only"), "mcpx_exec must run on the daemon")
			g.Expect(toolsLike(turn, "mcpx_")).To(ContainElement("mcpx_exec"), "The model must be offered mcpx's tools beside the seat's")
			g.Expect(daemon.Bodies(execRoute)).To(HaveExactElements(ContainSubstring(turn.Session)), "The daemon must be told the session of a script")
			g.Expect(turn.Call("cotal_orientation", arguments{})).To(ContainSubstring(w.Seat.Name), "The seat's tools must work beside mcpx's")
			finishAndAck(g, w, turn, dm)
			if w.Line == 2 && w.History().Exact {
				g.Expect(landedPuts(w)).To(ConsistOf("s1"), "The session's environment must be written just once")
			}
		},
	},
	{
		// A command has no identity or its own, never another's, whichever way the route came back.
		Name: "mcpx/route-appears-late", Rules: []Rule{"env.degrade", "mcpx.load"}, Line: 2, Needs: Fake, Manual: true,
		Seat: rig.SeatSpec{Faults: []control.Fault{{Name: control.NoEnvironmentRoute}}},
		Run: func(g Gomega, w *World) {
			turn := mcpxTurn(w)
			g.Expect(turn.Environment()).To(And(HaveKey("PATH"), Not(HaveKey("MCPX_SESSION_ID"))), "A command must still run when its environment cannot be written")
			g.Expect(w.Host.Control().Heal(w.Context(), "")).To(Succeed())
			g.Expect(turn.Environment()).To(And(HaveKey("PATH"), Or(Not(HaveKey("MCPX_SESSION_ID")), HaveKeyWithValue("MCPX_SESSION_ID", turn.Session))),
				"A later command must get its own session's id, or none")
		},
	},

	{Name: "mcpx/paragraph", Rules: []Rule{"mcpx.paragraph"}, Manual: true, Run: paragraphOnce},
	{
		Name: "mcpx/paragraph-in-reused-array", Rules: []Rule{"mcpx.paragraph"}, Needs: Fake, Manual: true,
		Seat: rig.SeatSpec{Faults: []control.Fault{{Name: control.ReusedSystemArray}}},
		Run:  paragraphOnce,
	},

	{
		Name: "mcpx/opt-in", Rules: []Rule{"mcpx.tools", "mcpx.paragraph", "mcpx.timing"}, Manual: true,
		Run: func(g Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w)
			turn.Environment()
			w.Pass(w.Moment)
			g.Expect(toolsLike(turn, "mcpx_")).To(BeEmpty(), "No mcpx tool may be offered unless asked for")
			g.Expect(turn.SystemPrompt()).NotTo(ContainSubstring(paragraphMarker), "The system prompt must not speak of mcpx unless asked to")
			g.Expect(daemon.Calls(timingRoute)).To(BeEmpty(), "No timing may be sent unless asked for")
		},
	},
	{
		Name: "mcpx/tools", Rules: []Rule{"mcpx.tools"}, Manual: true,
		Run: func(g Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w, "TOOLS=1")
			g.Expect(toolsLike(turn, "mcpx_")).To(And(ContainElements(mcpxServerTools), ContainElements(mcpxDaemonTools)),
				"The model must be offered all of mcpx's tools")

			g.Expect(turn.Call("mcpx_exec", arguments{"source": "return 1"})).To(ContainSubstring("ran on only"), "mcpx_exec must run on the daemon")
			g.Expect(daemon.Bodies(execRoute)).To(HaveExactElements(MatchJSON(
				fmt.Sprintf(`{"source":"return 1","options":{"output":"structured","session":%q}}`, turn.Session))), "The daemon must get the script and its session")

			g.Expect(turn.Call("mcpx_discover", arguments{})).To(MatchRegexp(`(?m)^.*files.*12.*$`), "mcpx_discover must list each namespace with its count")
			g.Expect(turn.Call("mcpx_discover", arguments{"namespace": "a&b"})).To(ContainSubstring("declare namespace a&b {}"),
				"mcpx_discover must give a namespace's declarations")
			g.Expect(turn.Call("mcpx_observe", arguments{"what": "log"})).To(ContainSubstring(`"msg": "started"`), "mcpx_observe must show the daemon's log")
			g.Expect(daemon.Calls("GET /v1/log")).To(ContainElement(HaveField("Query", url.Values{"limit": {"40"}})),
				"mcpx_observe must ask the daemon for 40 lines of its log")
			turn.Call("mcpx_observe", arguments{"what": "slowest", "since": "15m"})
			g.Expect(daemon.Calls("GET /v1/stats")).To(ContainElement(HaveField("Query", url.Values{"by": {"slowest"}, "since": {"15m"}})),
				"mcpx_observe must pass its arguments to the daemon")
		},
	},
	{
		Name: "mcpx/tool-errors", Rules: []Rule{"mcpx.tools"}, Manual: true,
		Run: func(g Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w, "TOOLS=1")
			g.Expect(turn.Call("mcpx_exec", arguments{})).To(ContainSubstring("source"), "mcpx_exec must name the argument that is missing")
			g.Expect(daemon.Calls(execRoute)).To(BeEmpty(), "A call with bad arguments must not reach the daemon")

			daemon.Answer(execRoute, http.StatusOK, arguments{"exitCode": 1, "error": "x is not defined"})
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "x"})).To(ContainSubstring("x is not defined"), "mcpx_exec must show a script's error")
			daemon.Answer(execRoute, http.StatusConflict, arguments{"error": "the secret GITHUB is missing"})
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "x"})).To(ContainSubstring("the secret GITHUB is missing"),
				"mcpx_exec must show why the daemon refused")
			daemon.Stop()
			g.Expect(turn.Call("mcpx_discover", arguments{})).To(ContainSubstring("daemon"), "A tool must say that the daemon is gone")
		},
	},
	{
		Name: "mcpx/stop-cancels-script", Rules: []Rule{"mcpx.tools"}, Manual: true,
		Run: func(_ Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			daemon.Hang(execRoute)
			turn := mcpxTurn(w, "TOOLS=1")
			turn.Begin(turn.Use("mcpx_exec", arguments{"source": "while (true) {}"}))
			scripts := func() []rig.DaemonCall { return daemon.Calls(execRoute) }
			w.Eventually(scripts).Should(HaveLen(1), "The daemon must get the script")
			turn.Stop()
			w.Eventually(scripts).Should(HaveExactElements(HaveField("Abandoned", true)), "Stopping the turn must abandon the daemon's request")
		},
	},

	{
		Name: "mcpx/timing", Rules: []Rule{"mcpx.timing"}, Manual: true,
		Run: func(g Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w, "TOOL_TIMING=1", "TOOLS=1")
			turn.Environment()
			// A call through execute has a record of its own as well.
			records := func() []string {
				return slices.DeleteFunc(daemon.Bodies(timingRoute), func(body string) bool { return strings.Contains(body, `"tool":"execute"`) })
			}
			record := func(tool, rest string) OmegaMatcher {
				return And(ContainSubstring(`"event":"harness.tool"`), ContainSubstring(`"tool":"`+tool+`"`), ContainSubstring(turn.Session), ContainSubstring(rest))
			}
			ran := record(shellTool(w), w.Host.OnLine(`"call":"`, `"status":"completed"`))
			w.Eventually(records).Should(HaveExactElements(ran), "The daemon must get one timing record for the command")

			daemon.Answer(execRoute, http.StatusBadRequest, arguments{"error": "no"})
			turn.Call("mcpx_exec", arguments{"source": "x"})
			if w.Line == 2 {
				w.Eventually(records).Should(HaveExactElements(ran, record("mcpx_exec", `"status":"error"`)),
					"The daemon must get a timing record for the tool that failed")
			}
			g.Expect(records()).NotTo(ContainElement(ContainSubstring("duration")), "A timing record must claim no duration")
		},
	},
	{
		Name: "mcpx/timing-never-fails", Rules: []Rule{"mcpx.timing"}, Manual: true,
		Run: func(g Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w, "TOOL_TIMING=1")
			for i, breakIt := range []func(){
				func() { daemon.Answer(timingRoute, http.StatusServiceUnavailable, arguments{"error": "no log"}) },
				func() { daemon.Hang(timingRoute) },
			} {
				breakIt()
				g.Expect(turn.Environment()).To(HaveKey("PATH"), "A command must run though its timing record fails")
				w.Eventually(func() []string { return daemon.Bodies(timingRoute) }).Should(HaveLen(i+1), "Each command's timing record must be tried once")
			}
			daemon.Stop()
			g.Expect(turn.Environment()).To(HaveKey("PATH"), "A command must run though the daemon is gone")
		},
	},

	{
		Name: "mcpx/declared-settings", Rules: []Rule{"mcpx.settings"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w, "TOOLS=Yes", "DAEMON_TOOLS=OFF", "INSTRUCTIONS=maybe", "DISABLED_TOOLS=mcpx_observe, "+shellTool(w))
			g.Expect(toolsLike(turn, "mcpx_")).To(ConsistOf("mcpx_discover", "mcpx_exec"), "The settings must decide which mcpx tools are offered")
			g.Expect(toolsLike(turn, shellTool(w))).NotTo(BeEmpty(), "mcpx's settings must not take OpenCode's own shell away")
			g.Expect(turn.SystemPrompt()).NotTo(ContainSubstring(paragraphMarker), "A setting that cannot be read must keep its default")
		},
	},
	{
		// However widely a connector's own guard looks, names that were never declared must do nothing.
		Name: "mcpx/undeclared-settings", Rules: []Rule{"mcpx.settings"}, Manual: true,
		Run: func(g Gomega, w *World) {
			daemon, decoy := w.Seat.StartDaemon(rig.DaemonSpec{}), w.Seat.StartDaemon(rig.DaemonSpec{Name: "decoy", Hidden: true})
			w.Seat.Env["MCPX_TOOLS"], w.Seat.Env["MCPX_DAEMON"] = "1", decoy.Target()
			turn := mcpxTurn(w, "ENDPOINT="+decoy.Target(), "SOCKET="+decoy.Socket(), "TOOL=1", "TOOLTIMING=1")
			usesDaemon(g, turn, daemon)
			g.Expect(toolsLike(turn, "mcpx_")).To(BeEmpty(), "A variable that mcpx does not declare must not turn its tools on")
			g.Expect(daemon.Calls(timingRoute)).To(BeEmpty(), "A variable that mcpx does not declare must not turn its timing on")
			g.Expect(decoy.Calls("GET /v1/health")).To(BeEmpty(), "A variable that mcpx does not declare must not name its daemon")
		},
	},
}

func paragraphOnce(g Gomega, w *World) {
	once := func(turn *rig.Turn) {
		g.Expect(strings.Count(turn.SystemPrompt(), paragraphMarker)).To(Equal(1), "The system prompt must have the paragraph once:\n%s", turn.SystemPrompt())
	}
	turn := mcpxTurn(w, "INSTRUCTIONS=1")
	once(turn)
	child := turn.Subagent("help out")
	once(child)
	child.Finish()
	turn.Resume()
	once(turn)
	turn.Finish()
	w.Host.AwaitIdle()
	w.Host.Type("again")
	once(w.Host.NextTurn())
}
