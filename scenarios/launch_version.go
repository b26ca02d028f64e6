package scenarios

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var _ = add(
	versionIsRefused("launch/version-below-the-floor", 1, "1.15.9"),
	versionIsRefused("launch/version-too-old", 1, "0.16.3"),
	versionIsRefused("launch/version-too-new", 2, "3.2.1"),
	Scenario{
		Name: "launch/version-oldest-supported", Rules: []Rule{"launch.version"}, Manual: true,
		Run: func(g Gomega, w *World) {
			claimVersion(w, w.Host.OnLine("1.16.0", "2.0.0"))
			w.Seat.Join()
			handledDM(g, w, "are you there?")
		},
	},
	Scenario{
		Name: "launch/version-unknown", Rules: []Rule{"launch.version"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			opencode := w.Seat.Wrap(map[rig.Use]string{rig.ForVersion: "echo nightly-build; exit"})
			g.Expect(refusedLaunch(g, w, w.Seat)).To(ContainSubstring("nightly-build"))
			g.Expect(opencode.Calls(rig.ForServer)).To(BeEmpty())

			w.Seat.Env["COTAL_OPENCODE_BIN"] = filepath.Join(w.Dir, "not-installed")
			g.Expect(refusedLaunch(g, w, w.Seat)).To(ContainSubstring("not-installed"))
		},
	},
)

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
