//go:build live

package endtoend_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

// cotalHabits are those of Cotal's own connector, each with the rule that it then claims, if any.
var cotalHabits = map[string]string{
	"adds-streams-again": "", "reminds": "", "session-line-after-join": "", "code-mode-tool": "", "private-server": "",
	"models-from-a-server": "models.catalog", "stops-by-control-socket": "presence.departure", "creates-only-once": "",
}

// keepsItsRules runs the second connector with some habits. The run fails if anything but renewal fails.
func keepsItsRules(t *testing.T, habits ...string) outcome {
	t.Helper()
	var patches, claims []string
	for _, habit := range habits {
		if patches = append(patches, "habits/"+habit); cotalHabits[habit] != "" {
			claims = append(claims, cotalHabits[habit])
		}
	}
	args := []string{"run", "--connector", secondWith(t, "extras: ["+strings.Join(claims, ", ")+"]\n", patches...)}
	if !slices.Contains(habits, "renews") {
		args = append(args, "--known-failing", connectors(t, "second", "known-failing.txt"))
	}
	o := passes(t, args...)
	for _, rule := range o.Rules {
		NewWithT(t).Expect([]string{rule.V1, rule.V2}).NotTo(ContainElement("not-judged"), "%s\n%s", rule.Rule, o.output)
	}
	return o
}

// TestLiveLawfulConnectorsPass keeps the scenarios fair to connectors that are not built as ours is.
func TestLiveLawfulConnectorsPass(t *testing.T) {
	needProcesses(t)
	t.Parallel()
	sideBySide(t, map[string]func(*testing.T){
		"the habits of Cotal's connector": func(t *testing.T) {
			g, o := NewWithT(t), keepsItsRules(t, slices.Sorted(maps.Keys(cotalHabits))...)
			for _, scenario := range []string{"v1/mesh/join-broker-down", "v2/mesh/reconnect-tool", "v2/models/catalog", "v1/presence/departure", "v2/race/replayed-end"} {
				g.Expect(o.status(scenario)).To(Equal("passed"), scenario)
			}
			g.Expect(o.status("v1/batch/boot-prompt-after-human")).To(Equal("not-judged"))
		},
		"other habits": func(t *testing.T) {
			keepsItsRules(t, "pulls-when-idle", "one-message-a-turn", "quotes-in-a-reminder", "slow-to-appear", "shows-no-status", "reads-all-channels")
		},
	})
}

// TestEachHabitAlone takes too long for CI. `make live` runs it.
func TestEachHabitAlone(t *testing.T) {
	needProcesses(t)
	t.Run("none", func(t *testing.T) { keepsItsRules(t) })
	for _, p := range patchesIn(t, "habits") {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			keepsItsRules(t, p.Name)
		})
	}
}

func TestLiveEachBreakIsFailedOnItsRule(t *testing.T) {
	needProcesses(t)
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for _, p := range patchesIn(t, "breaks") {
		tests[p.Name] = func(t *testing.T) {
			g, rule := NewWithT(t), p.Field("Rule")
			o := expectedToFail(t, secondWith(t, "extras: ["+rule+"]\n", "breaks/"+p.Name), p.Field("Scenario"))
			g.Expect(o.code).To(Equal(1), o.output)
			g.Expect(o.Scenarios).To(HaveEach(And(HaveField("Status", "failed"), HaveField("Reason", ContainSubstring(p.Field("Says"))))), o.output)
			g.Expect(o.Rules).To(ContainElement(And(HaveField("Rule", rule), Or(HaveField("V1", "failed"), HaveField("V2", "failed")))))
		}
	}
	tests["the boot prompt and a typed one have one verdict"] = func(t *testing.T) {
		passes(t, "run", "--connector", connectors(t, "second", "connector.yaml"), "v1/batch/boot-prompt-after-human", "--repeat", "10")
	}
	sideBySide(t, tests)
}

func TestLiveAToolIsReachedThroughRealCodeMode(t *testing.T) {
	needProcesses(t)
	passes(t, "run", "--connector", secondWith(t, "", "habits/code-mode-tool", "habits/reminds"),
		"--tier", "live", "--opencode", testtools.OpenCode(t, fakeopencode.Version2), "v2/mesh/reconnect-tool")
}
