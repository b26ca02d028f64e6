// Package suite plays scenarios and judges them. It links no connector.
// A scenario is written once, as a value, and runs on both OpenCode lines in
// every tier that has what it needs.
package suite

import (
	"cmp"
	"fmt"
	"slices"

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
	// Line limits it to 1 or 2.
	Line  int
	Needs Need
	// Slow marks one that waits for ten seconds or more in real time. Side by side, those start first.
	Slow bool

	Seat   rig.SeatSpec
	Broker rig.BrokerSpec
	// Manual leaves it to Run to start the seat. Otherwise Run begins once the seat has joined.
	Manual bool

	Run func(g gomega.Gomega, w *World)
}

// Need is what a scenario asks of a tier. Needs combine with |.
type Need uint

// The needs.
const (
	// Fake is gates, faults or the journal, which real OpenCode does not have.
	Fake Need = 1 << iota
	// Processes is real processes, signals or a TUI.
	Processes
	// VirtualTime is a very long wait, a gate that is set before the seat starts, or a state of which the seat gives no sign.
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
			return n.what
		}
	}
	return ""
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
		for _, line := range []int{1, 2} {
			if onLine := s; cmp.Or(s.Line, line) == line {
				onLine.Line = line
				cases = append(cases, onLine)
			}
		}
	}
	slices.SortStableFunc(cases, func(a, b Scenario) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Name, b.Name)) })
	return cases
}
