package catalogue

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/sandbox"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// searchAgain lets a failed search be repeated at once, so that no scenario waits a minute.
const searchAgain = "DISCOVERY_RETRY=0s"

var mcpxDaemons = []Scenario{
	{
		Name: "mcpx/explicit-daemon", Rules: []Rule{"mcpx.discovery"}, Manual: true,
		Run: func(g Gomega, w *World) {
			const token = "the-daemon-token"
			named := w.Seat.StartDaemon(rig.DaemonSpec{Name: "named", TCP: true, Token: token})
			local := w.Seat.StartDaemon(rig.DaemonSpec{Name: "local", Local: true})
			w.Seat.Env["MCPX_ENDPOINT"], w.Seat.Env["MCPX_SOCKET"] = named.Target()+"/", local.Socket()
			w.Seat.Env["MCPX_TRANSPORT_BEARER_TOKEN"] = token
			turn := mcpxTurn(w, "TOOLS=1", searchAgain)
			usesDaemon(g, turn, named)
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "1"})).To(ContainSubstring("ran on named"), "mcpx_exec must run on the daemon that is named")

			named.Stop()
			for range 2 {
				g.Expect(turn.Call("mcpx_exec", arguments{"source": "1"})).NotTo(ContainSubstring("ran on"), "No other daemon may stand in for one that is named")
			}
			g.Expect(local.Calls(execRoute)).To(BeEmpty(), "An explicit daemon is final, even when it is dead")
		},
	},
	{
		Name: "mcpx/only-live-daemon", Rules: []Rule{"mcpx.discovery"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.StartDaemon(rig.DaemonSpec{Name: "dead", Local: true}).Stop()
			w.Seat.StartDaemon(rig.DaemonSpec{Name: "sick"}).Answer("GET /v1/health", http.StatusOK, "<html>")
			w.Seat.StartDaemon(rig.DaemonSpec{Name: "stuck"}).Hang("GET /v1/health")
			g.Expect(os.WriteFile(filepath.Join(w.Seat.UseMcpx(), "daemon.json"), []byte("{"), 0o600)).To(Succeed())
			stray := w.Seat.StartDaemon(rig.DaemonSpec{Name: "stray", Stray: true})
			turn := mcpxTurn(w)
			usesDaemon(g, turn, stray)
			g.Expect(toolsLike(turn, "mcpx_")).To(BeEmpty(), "No tool is needed to choose where there is one daemon")
		},
	},
	{
		Name: "mcpx/resolved-daemon", Rules: []Rule{"mcpx.discovery"}, Manual: true,
		Run: func(g Gomega, w *World) {
			newest, older := twoDaemons(w)
			oldest := w.Seat.StartDaemon(rig.DaemonSpec{Name: "oldest", Age: 2 * time.Hour})
			newest.Answer("GET /v1/resolve", http.StatusNotFound, arguments{"error": "no such route"})
			older.Resolves(oldest)
			usesDaemon(g, mcpxTurn(w), oldest)
			g.Expect(older.Calls("GET /v1/resolve")).To(ContainElement(HaveField("Query", HaveKeyWithValue("dir", ConsistOf(HaveSuffix(rig.ProjectFolder))))),
				"A daemon must be asked which one serves the project's folder")
		},
	},
	{
		Name: "mcpx/guessed-daemon", Rules: []Rule{"mcpx.discovery"}, Manual: true,
		Run: func(g Gomega, w *World) {
			twoDaemons(w)
			local := w.Seat.StartDaemon(rig.DaemonSpec{Name: "local", Local: true, Age: 2 * time.Hour})
			turn := mcpxTurn(w)
			usesDaemon(g, turn, local)
			g.Expect(toolsLike(turn, "mcpx_")).To(And(ContainElements(mcpxDaemonTools), Not(ContainElement("mcpx_exec"))),
				"With several daemons the model must be offered the tools to choose, and only those")
			g.Expect(turn.Call("mcpx_daemon_status", arguments{})).To(MatchRegexp(`(?s)\*.*0.*local\.sock.*1.*newest\.sock.*2.*older\.sock`),
				"mcpx_daemon_status must list the daemons by rank, and mark the one in use")
		},
	},
	{
		Name: "mcpx/daemon-replaced", Rules: []Rule{"mcpx.discovery", "env.once"}, Manual: true,
		Run: func(g Gomega, w *World) {
			first := w.Seat.StartDaemon(rig.DaemonSpec{Name: "first"})
			turn := mcpxTurn(w, "TOOLS=1", searchAgain)
			usesDaemon(g, turn, first)
			first.Stop()
			second := w.Seat.StartDaemon(rig.DaemonSpec{Name: "second"})
			turn.Call("mcpx_exec", arguments{"source": "1"})
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "1"})).To(ContainSubstring("ran on second"),
				"mcpx_exec must move to another daemon when its own is gone")
			usesDaemon(g, turn, second)
			if w.Line == 2 && w.History().Exact {
				g.Expect(landedPuts(w)).To(HaveLen(2), "The session's environment must be written once for each daemon")
			}
		},
	},
	{
		Name: "mcpx/search-backs-off", Rules: []Rule{"mcpx.discovery"}, Needs: VirtualTime, Manual: true,
		Run: func(g Gomega, w *World) {
			turn := mcpxTurn(w, "TOOLS=1")
			late := w.Seat.StartDaemon(rig.DaemonSpec{})
			w.Pass(59 * time.Second)
			turn.Call("mcpx_exec", arguments{"source": "1"})
			g.Expect(late.Calls("GET /v1/health")).To(BeEmpty(), "A search that found nothing must not be repeated within its back-off")
			w.Pass(2 * time.Second)
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "1"})).To(ContainSubstring("ran on only"), "A daemon must be found once the back-off is over")
		},
	},
	{
		Name: "mcpx/binary-on-request", Rules: []Rule{"mcpx.discovery"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			hidden := w.Seat.StartDaemon(rig.DaemonSpec{Hidden: true})
			ran := filepath.Join(w.Seat.Dir, "ran")
			bin := filepath.Join(w.Seat.Dir, rig.BinFolder)
			g.Expect(os.MkdirAll(bin, 0o700)).To(Succeed())
			g.Expect(sandbox.WriteExecutable(filepath.Join(bin, "mcpx"), fmt.Sprintf(
				"#!/bin/sh\necho \"$*\" >'%s'\necho 'a warning {\"running\":true,\"socket\":\"%s\"}'\nexit 3\n", ran, hidden.Socket()))).To(Succeed())

			turn := mcpxTurn(w, "TOOLS=1")
			turn.Call("mcpx_discover", arguments{})
			g.Expect(ran).NotTo(BeAnExistingFile(), "An mcpx on PATH is not run unless it is named")
			endMcpxSeat(w, turn)

			usesDaemon(g, mcpxTurn(w, "BIN=mcpx", "BIN_ARGS=--profile work"), hidden)
			g.Expect(os.ReadFile(ran)).To(BeEquivalentTo("--profile work --json status\n"), "The mcpx binary must be run once, with the arguments that were set")
		},
	},

	{
		Name: "mcpx/choice-outlives-restart", Rules: []Rule{"mcpx.remember"}, Manual: true,
		Run: func(g Gomega, w *World) {
			newest, older := twoDaemons(w)
			turn := restartAfterChoosing(g, w, older, "indefinite", func() {})
			usesDaemon(g, turn, older)
			if file := filepath.Join(w.Seat.UseMcpx(), "opencode-daemons.json"); w.Line == 2 {
				g.Expect(file).NotTo(BeAnExistingFile(), "2.x keeps the choice in plugin storage")
			} else {
				g.Expect(os.ReadFile(file)).To(ContainSubstring(older.Target()), "1.x must keep the choice in mcpx's file")
			}
			g.Expect(turn.Call("mcpx_daemon_status", arguments{})).To(MatchRegexp(`(?s)newest\.sock.*\*.*older\.sock`),
				"The daemon that was chosen must still be in use after a restart")

			turn.Call("mcpx_daemon_forget", arguments{})
			usesDaemon(g, turn, newest)
			endMcpxSeat(w, turn)
			usesDaemon(g, mcpxTurn(w), newest)
		},
	},
	{
		Name: "mcpx/choice-for-session", Rules: []Rule{"mcpx.remember"}, Manual: true,
		Run: func(g Gomega, w *World) {
			newest, older := twoDaemons(w)
			usesDaemon(g, restartAfterChoosing(g, w, older, "session", func() {}), newest)
		},
	},
	{Name: "mcpx/choice-until-gone", Rules: []Rule{"mcpx.remember"}, Manual: true, Run: daemonComesBack("until-gone", false)},
	{Name: "mcpx/choice-kept-while-down", Rules: []Rule{"mcpx.remember"}, Manual: true, Run: daemonComesBack("indefinite", true)},
	{
		Name: "mcpx/select-stops-others", Rules: []Rule{"mcpx.tools"}, Manual: true,
		Run: func(g Gomega, w *World) {
			newest, older := twoDaemons(w)
			turn := mcpxTurn(w, "TOOLS=1")
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "1"})).To(MatchRegexp(`(?s)ran on newest.*newest.*2`), "A guess is named in a footer")
			turn.Call("mcpx_daemon_select", arguments{"candidate": 2, "stopOthers": true})
			usesDaemon(g, turn, newest)
			g.Expect(older.Calls("POST /v1/shutdown")).To(BeEmpty(), "No daemon may be shut down unless that is asked for")

			turn.Call("mcpx_daemon_select", arguments{"candidate": 1, "stopOthers": true})
			g.Expect(newest.Calls("POST /v1/shutdown")).To(HaveLen(1), "stopOthers must shut the other daemon down")
			g.Expect(older.Calls("POST /v1/shutdown")).To(BeEmpty(), "stopOthers must spare the daemon that is chosen")
			g.Expect(turn.Call("mcpx_exec", arguments{"source": "1"})).To(HaveSuffix("ran on older"), "mcpx_exec must run on the daemon that is chosen")
		},
	},
}

// twoDaemons leaves the seat to guess, and to guess the first.
func twoDaemons(w *World) (newest, older *rig.Daemon) {
	return w.Seat.StartDaemon(rig.DaemonSpec{Name: "newest"}), w.Seat.StartDaemon(rig.DaemonSpec{Name: "older", Age: time.Hour, Servers: 2})
}

func endMcpxSeat(w *World, turn *rig.Turn) {
	turn.Finish()
	w.Host.AwaitIdle()
	w.Seat.Stop()
}

// restartAfterChoosing has the model select the second of twoDaemons, and returns a turn of the seat's next life.
func restartAfterChoosing(g Gomega, w *World, second *rig.Daemon, remember string, meanwhile func()) *rig.Turn {
	// Plugin storage is in the database, and the fake keeps one only where it is told to.
	w.Seat.Env["OPENCODE_DB"] = filepath.Join(w.Seat.Dir, "opencode.db")
	turn := mcpxTurn(w, "TOOLS=1")
	turn.Call("mcpx_daemon_select", arguments{"candidate": 1, "remember": remember})
	usesDaemon(g, turn, second)
	endMcpxSeat(w, turn)
	meanwhile()
	return mcpxTurn(w)
}

// daemonComesBack restarts the seat while its chosen daemon is down, and again when that is back.
func daemonComesBack(remember string, chosenAgain bool) func(Gomega, *World) {
	return func(g Gomega, w *World) {
		newest, older := twoDaemons(w)
		turn := restartAfterChoosing(g, w, older, remember, older.Stop)
		usesDaemon(g, turn, newest)
		endMcpxSeat(w, turn)

		older.Start()
		if chosenAgain {
			usesDaemon(g, mcpxTurn(w), older)
		} else {
			usesDaemon(g, mcpxTurn(w), newest)
		}
	}
}
