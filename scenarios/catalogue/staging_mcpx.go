package catalogue

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

const (
	execRoute   = "POST /v1/exec"
	timingRoute = "POST /v1/log"
	// paragraphMarker is in the paragraph, whatever its words.
	paragraphMarker = "mcpx:session-context"
)

var (
	mcpxServerTools = []string{"mcpx_discover", "mcpx_exec", "mcpx_observe"}
	mcpxDaemonTools = []string{"mcpx_daemon_status", "mcpx_daemon_select", "mcpx_daemon_forget"}
)

// mcpxTurn starts a seat with mcpx alone and returns its first turn. Settings are MCPX_PLUGIN_ variables, less that prefix.
func mcpxTurn(w *World, settings ...string) *rig.Turn {
	w.Seat.UseMcpx()
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		w.Seat.Env["MCPX_PLUGIN_"+name] = value
	}
	w.Seat.Command = "mcpx"
	w.Seat.Start()
	w.Host.Type("use mcpx")
	return w.Host.NextTurn()
}

func toolsLike(turn *rig.Turn, prefix string) []string {
	return slices.DeleteFunc(turn.Offered(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// usesDaemon checks that a turn's shell commands are pointed at the daemon. It runs one to see.
func usesDaemon(g Gomega, turn *rig.Turn, daemon *rig.Daemon) {
	g.Expect(turn.Environment()["MCPX_DAEMON_ENDPOINT"]).To(Equal(daemon.Target()), "A command's MCPX_DAEMON_ENDPOINT")
}
