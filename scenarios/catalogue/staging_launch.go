package catalogue

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/sandbox"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// launchScenario needs real processes, and starts its own seat.
func launchScenario(name string, rule Rule, run func(Gomega, *World)) Scenario {
	return Scenario{Name: "launch/" + name, Rules: []Rule{rule}, Needs: Processes, Manual: true, Run: run}
}

// refusedLaunch starts a seat that must exit with 1 and never join. It returns what the seat printed.
func refusedLaunch(g Gomega, w *World, seat *rig.Seat) string {
	seat.Start()
	return awaitRefusal(g, w, seat)
}

// joinsOrEnds starts a seat, and waits until it has done either.
func joinsOrEnds(w *World, seat *rig.Seat) (joined bool) {
	seat.Start()
	w.Await("the seat to join or to exit", func() bool { return seat.Joined() || !seat.Running() })
	return seat.Joined()
}

// awaitRefusal is refusedLaunch for a seat that has been started.
func awaitRefusal(g Gomega, w *World, seat *rig.Seat) string {
	w.Await("the launch to be refused", func() bool { return !seat.Running() || seat.Joined() })
	g.Expect(seat.Entries(history.Presence)).To(BeEmpty(), "The launch was to be refused, but the seat joined.")
	g.Expect(seat.ExitCode()).To(Equal(1), "A refused launch must exit with 1")
	if _, isReal := seat.Process().(rig.RealProcess); isReal {
		expectNothingRuns(w, seat)
	}
	return seat.Output()
}

func expectNothingRuns(w *World, seat *rig.Seat) {
	w.Eventually(seat.CommandLines).Within(killGrace).Should(BeEmpty(), "The seat left processes running.")
}

// expectServerGone takes any answer but a success, as another scenario's server may have the port by now.
func expectServerGone(w *World) {
	w.Eventually(func() int { return statusWith(w, w.Host.Password) }).Within(killGrace).
		Should(Not(Equal(http.StatusOK)), "The server goes on serving a seat that has ended.")
}

// statusWith is the server's answer to a request with that password.
func statusWith(w *World, password string) int {
	usual := w.Host.Password
	defer func() { w.Host.Password = usual }()
	w.Host.Password = password
	status, _ := w.Host.Request(http.MethodGet, w.Host.SessionPath(w.Host.Session()), nil)
	return status
}

func recordPath(w *World, name string) string {
	return filepath.Join(w.Seat.AgentDir(w.Seat.Name), name)
}

// recordedPIDs reads all of the main agent's records.
func recordedPIDs(w *World) []string {
	var pids []string
	paths, _ := filepath.Glob(recordPath(w, "serve*.pid"))
	for _, path := range paths {
		if pid, err := os.ReadFile(path); err == nil {
			pids = append(pids, strings.TrimSpace(string(pid)))
		}
	}
	return pids
}

func processOf(seat *rig.Seat, call rig.Call) sandbox.Members {
	return seat.Real().Members().Where(func(m sandbox.Member) bool { return m.PID == call.PID })
}

func useAgentFile(w *World, settings string) {
	w.Seat.Env["COTAL_AGENT_FILE"] = w.Seat.WriteFile("agent.md", "---\nname: "+w.Seat.Name+"\n"+settings+"---\nBe brief.\n")
}

// useMaterial leaves it to launch material to name the broker, beside one more JSON member, and returns its path.
func useMaterial(w *World, member string) string {
	path := w.Seat.WriteFile("tmp/cotal-launch-1/material.json", fmt.Sprintf(`{"servers": "nats://%s", %s}`, w.Link.Address(), member))
	w.Seat.Unset = []string{"COTAL_SERVERS"}
	w.Seat.Env["COTAL_LAUNCH_MATERIAL"], w.Seat.Env["TMPDIR"] = path, filepath.Join(w.Seat.Dir, "tmp")
	return path
}

// killGrace is how long a launcher gives a child between SIGTERM and SIGKILL.
const killGrace = 3 * time.Second

// joinWithTUI starts the seat on a terminal, with commands to run before, or in place of, the TUI.
func joinWithTUI(g Gomega, w *World, commands string) (*rig.Wrapper, rig.Call) {
	w.Seat.Terminal = true
	opencode := w.Seat.Wrap(map[rig.Use]string{rig.ForTUI: commands})
	w.Seat.Start()
	tui := opencode.Await(rig.ForTUI)
	after := func(word string) string {
		g.Expect(tui.Args[:len(tui.Args)-1]).To(ContainElement(word), "The TUI is told the server and the session.")
		return tui.Args[slices.Index(tui.Args, word)+1]
	}
	w.Host.Attach(after(w.Host.OnLine("attach", "--server")), after("--session"))
	w.Seat.AwaitJoin()
	return opencode, tui
}
