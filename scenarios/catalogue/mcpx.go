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
				HaveKey("PATH"), HaveKey("HOME"), Not(HaveKey("MCPX_SOCKET")), Not(HaveKey("MCPX_SESSION"))))
			g.Expect(w.Seat.Entries(history.LinkUp)).To(BeEmpty(), "mcpx alone needs no broker")
			g.Expect(toolsLike(turn, "cotal_")).To(BeEmpty())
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
			g.Expect(variables).To(And(HaveKeyWithValue("MCPX_SESSION_ID", child.Session), Not(HaveKey("MCPX_DAEMON_ENDPOINT"))))
			if w.Line == 1 {
				g.Expect(variables).To(And(HaveKeyWithValue("MCPX_PARENT_SESSION_ID", parent.Session), HaveKeyWithValue("MCPX_SESSION_DEPTH", "1")))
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
				HaveKeyWithValue("MCPX_SESSION_ID", turn.Session), HaveKeyWithValue("EDITOR", "ed"), HaveKey("PATH"), Not(ContainElement(w.Host.Password))))
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "1"})).To(ContainSubstring("ran on only"))
			g.Expect(toolsLike(turn, "mcpx_")).To(ContainElement("mcpx_exec"))
			g.Expect(daemon.Bodies(execRoute)).To(HaveExactElements(ContainSubstring(turn.Session)))
			g.Expect(turn.Call("cotal_orientation", arguments{})).To(ContainSubstring(w.Seat.Name))
			finishAndAck(g, w, turn, dm)
			if w.Line == 2 && w.History().Exact {
				g.Expect(landedPuts(w)).To(ConsistOf("s1"))
			}
		},
	},
	{
		// A command has no identity or its own, never another's, whichever way the route came back.
		Name: "mcpx/route-appears-late", Rules: []Rule{"env.degrade", "mcpx.load"}, Line: 2, Needs: Fake, Manual: true,
		Seat: rig.SeatSpec{Faults: []control.Fault{{Name: control.NoEnvironmentRoute}}},
		Run: func(g Gomega, w *World) {
			turn := mcpxTurn(w)
			g.Expect(turn.Environment()).To(And(HaveKey("PATH"), Not(HaveKey("MCPX_SESSION_ID"))))
			g.Expect(w.Host.Control().Heal(w.Context(), "")).To(Succeed())
			g.Expect(turn.Environment()).To(And(HaveKey("PATH"), Or(Not(HaveKey("MCPX_SESSION_ID")), HaveKeyWithValue("MCPX_SESSION_ID", turn.Session))))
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
			g.Expect(toolsLike(turn, "mcpx_")).To(BeEmpty())
			g.Expect(turn.SystemPrompt()).NotTo(ContainSubstring(paragraphMarker))
			g.Expect(daemon.Calls(timingRoute)).To(BeEmpty())
		},
	},
	{
		Name: "mcpx/tools", Rules: []Rule{"mcpx.tools"}, Manual: true,
		Run: func(g Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w, "TOOLS=1")
			g.Expect(toolsLike(turn, "mcpx_")).To(And(ContainElements(mcpxServerTools), ContainElements(mcpxDaemonTools)))

			g.Expect(turn.Call("mcpx_exec", arguments{"source": "return 1"})).To(ContainSubstring("ran on only"))
			g.Expect(daemon.Bodies(execRoute)).To(HaveExactElements(MatchJSON(
				fmt.Sprintf(`{"source":"return 1","options":{"output":"structured","session":%q}}`, turn.Session))))

			g.Expect(turn.Call("mcpx_discover", arguments{})).To(MatchRegexp(`(?m)^.*files.*12.*$`))
			g.Expect(turn.Call("mcpx_discover", arguments{"namespace": "a&b"})).To(ContainSubstring("declare namespace a&b {}"))
			g.Expect(turn.Call("mcpx_observe", arguments{"what": "log"})).To(ContainSubstring(`"msg": "started"`))
			g.Expect(daemon.Calls("GET /v1/log")).To(ContainElement(HaveField("Query", url.Values{"limit": {"40"}})))
			turn.Call("mcpx_observe", arguments{"what": "slowest", "since": "15m"})
			g.Expect(daemon.Calls("GET /v1/stats")).To(ContainElement(HaveField("Query", url.Values{"by": {"slowest"}, "since": {"15m"}})))
		},
	},
	{
		Name: "mcpx/tool-errors", Rules: []Rule{"mcpx.tools"}, Manual: true,
		Run: func(g Gomega, w *World) {
			daemon := w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w, "TOOLS=1")
			g.Expect(turn.Call("mcpx_exec", arguments{})).To(ContainSubstring("source"))
			g.Expect(daemon.Calls(execRoute)).To(BeEmpty())

			daemon.Answer(execRoute, http.StatusOK, arguments{"exitCode": 1, "error": "x is not defined"})
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "x"})).To(ContainSubstring("x is not defined"))
			daemon.Answer(execRoute, http.StatusConflict, arguments{"error": "the secret GITHUB is missing"})
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "x"})).To(ContainSubstring("the secret GITHUB is missing"))
			daemon.Stop()
			g.Expect(turn.Call("mcpx_discover", arguments{})).To(ContainSubstring("daemon"))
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
			w.Eventually(scripts).Should(HaveLen(1))
			turn.Stop()
			w.Eventually(scripts).Should(HaveExactElements(HaveField("Abandoned", true)))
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
			w.Eventually(records).Should(HaveExactElements(ran))

			daemon.Answer(execRoute, http.StatusBadRequest, arguments{"error": "no"})
			turn.Call("mcpx_exec", arguments{"source": "x"})
			if w.Line == 2 {
				w.Eventually(records).Should(HaveExactElements(ran, record("mcpx_exec", `"status":"error"`)))
			}
			g.Expect(records()).NotTo(ContainElement(ContainSubstring("duration")))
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
				g.Expect(turn.Environment()).To(HaveKey("PATH"))
				w.Eventually(func() []string { return daemon.Bodies(timingRoute) }).Should(HaveLen(i + 1))
			}
			daemon.Stop()
			g.Expect(turn.Environment()).To(HaveKey("PATH"))
		},
	},

	{
		Name: "mcpx/declared-settings", Rules: []Rule{"mcpx.settings"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.StartDaemon(rig.DaemonSpec{})
			turn := mcpxTurn(w, "TOOLS=Yes", "DAEMON_TOOLS=OFF", "INSTRUCTIONS=maybe", "DISABLED_TOOLS=mcpx_observe, "+shellTool(w))
			g.Expect(toolsLike(turn, "mcpx_")).To(ConsistOf("mcpx_discover", "mcpx_exec"))
			g.Expect(toolsLike(turn, shellTool(w))).NotTo(BeEmpty())
			g.Expect(turn.SystemPrompt()).NotTo(ContainSubstring(paragraphMarker))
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
			g.Expect(toolsLike(turn, "mcpx_")).To(BeEmpty())
			g.Expect(daemon.Calls(timingRoute)).To(BeEmpty())
			g.Expect(decoy.Calls("GET /v1/health")).To(BeEmpty())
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
