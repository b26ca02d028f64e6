// Package scenarios is the front door of the harness: the built-in scenarios, a
// runner for our connector, and the names with which a scenario is written.
// Packages [suite] and [rig] have the details.
package scenarios

import (
	"testing"

	"github.com/seatcheck/seatcheck/scenarios/catalogue"
	"github.com/seatcheck/seatcheck/scenarios/internal/inprocess"
	"github.com/seatcheck/seatcheck/scenarios/race"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// Catalogue lists the built-in scenarios, each once for each of its lines.
func Catalogue() []Scenario { return catalogue.All() }

// KeptRaces lists the built-in races, each once for each of its lines: all, or those that a pattern may select.
func KeptRaces(patterns ...string) []Scenario { return catalogue.Races(patterns...) }

// Races turns race files, or folders of them, into scenarios.
func Races(paths ...string) ([]Scenario, error) { return race.Scenarios(paths...) }

// Virtual is the runner of the virtual tier: our connector and the fake in this process.
func Virtual(t *testing.T) Runner {
	return Runner{Tier: rig.Virtual, T: t, Subject: &inprocess.Subject{}, Connector: "seat", Strict: true}
}
