// Package suite plays scenarios and judges them. It links no connector.
// A scenario is written once, as a value, and runs on both OpenCode lines in
// every tier that has what it needs.
package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// World is what a scenario acts on.
type World = rig.World

// Scenario stages one situation and checks some rules in it. Afterwards the
// world is healed and every invariant is checked over its history.
type Scenario struct {
	// Name is "topic/case"; the line is put before it.
	Name string
	// Rules are those that it checks. A connector is spared the scenario unless all of them are asked of it.
	Rules []Rule
	// Uses are rules that it rests on and does not check. They must be asked of the connector too.
	Uses []Rule
	// Line limits it to 1 or 2.
	Line  int
	Needs Need
	// Slow marks one that waits for ten seconds or more in real time. Side by side, those start first.
	Slow bool
	// Race marks one that only the invariants judge. It passes only if one of them was judged, and it gets
	// the standard ack wait in every tier, as a short one is within their slack.
	Race bool

	Seat   rig.SeatSpec
	Broker rig.BrokerSpec
	// Manual leaves it to Run to start the seat. Otherwise Run begins once the seat has joined.
	Manual bool

	Run func(g gomega.Gomega, w *World)

	// probe marks the trial of whether a connector can be judged at all, which needs no healing.
	probe bool
}

// Need is what a scenario asks of a tier. Needs combine with |.
type Need uint

// The needs.
const (
	// Fake is gates, faults or the journal, which real OpenCode does not have.
	Fake Need = 1 << iota
	// Processes is real processes, signals or a TUI.
	Processes
	// VirtualTime is a very long wait, a gate that is set before the host exists, or a state of which the seat gives no sign.
	VirtualTime
	// Real is real OpenCode.
	Real
)

var needs = []struct {
	need  Need
	what  string
	tiers []rig.Tier
}{
	{Fake, "the fake's gates, faults or journal", []rig.Tier{rig.Virtual, rig.Processes}},
	{Processes, "real processes", []rig.Tier{rig.Processes, rig.Live}},
	{VirtualTime, "virtual time", []rig.Tier{rig.Virtual}},
	{Real, "real OpenCode", []rig.Tier{rig.Live}},
}

// lacks says what the scenario needs and the tier does not have. It is empty if the tier can run it.
func (s Scenario) lacks(tier rig.Tier) string {
	for _, n := range needs {
		if s.Needs&n.need != 0 && !slices.Contains(n.tiers, tier) {
			return fmt.Sprintf("%s (--tier %s)", n.what, strings.ReplaceAll(strings.Trim(fmt.Sprint(n.tiers), "[]"), " ", " or "))
		}
	}
	return ""
}

// validate refuses a scenario that would be skipped, or would pass, by a slip of its author's.
func (s Scenario) validate() error {
	switch {
	case s.Line != 1 && s.Line != 2:
		return fmt.Errorf("its Line is %d; set it to 1 or 2, or leave it out and take the scenario from OnEachLine", s.Line)
	case s.Run == nil:
		return errors.New("it has no Run function")
	case len(s.Tiers()) == 0 || s.Needs >= Real<<1:
		return errors.New("no tier has all of its Needs")
	}
	return CheckRules(slices.Concat(s.Rules, s.Uses)...)
}

// Tiers lists the tiers that can run the scenario.
func (s Scenario) Tiers() []rig.Tier {
	return slices.DeleteFunc([]rig.Tier{rig.Virtual, rig.Processes, rig.Live}, func(tier rig.Tier) bool { return s.lacks(tier) != "" })
}

// FullName is the name with its line, as in "v2/batch/long-turn".
func (s Scenario) FullName() string { return fmt.Sprintf("v%d/%s", s.Line, s.Name) }

// OnEachLine gives each scenario once for each line that it applies to, sorted by full name.
func OnEachLine(scenarios ...Scenario) []Scenario {
	var cases []Scenario
	for _, s := range scenarios {
		lines := []int{s.Line}
		if s.Line == 0 {
			lines = []int{1, 2}
		}
		for _, line := range lines {
			s.Line = line
			cases = append(cases, s)
		}
	}
	slices.SortStableFunc(cases, func(a, b Scenario) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Name, b.Name)) })
	return cases
}
