// Package specs turns scenarios into Ginkgo specs.
package specs

import (
	"context"

	"github.com/onsi/ginkgo/v2"

	"github.com/seatcheck/seatcheck/scenarios"
)

// Declare adds a spec for each line of each scenario.
// A spec has the scenario's full name, and its rules as labels. Call it before RunSpecs.
func Declare(runner scenarios.Runner, list ...scenarios.Scenario) {
	for _, scenario := range scenarios.OnEachLine(list...) {
		var labels ginkgo.Labels
		for _, rule := range scenario.Rules {
			labels = append(labels, string(rule))
		}
		ginkgo.It(scenario.FullName(), labels, func(ctx context.Context) {
			switch result := runner.Run(ctx, scenario); result.Status {
			case scenarios.Passed:
			case scenarios.Skipped:
				ginkgo.Skip(result.Reason)
			default:
				ginkgo.Fail(result.Explain())
			}
		})
	}
}
