// Package specs turns scenarios into Ginkgo specs.
package specs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// Declare adds a spec for each line of each scenario, nested by line and topic.
// A spec has the scenario's full name, and its rules as labels. Call it before RunSpecs.
func Declare(runner suite.Runner, list ...suite.Scenario) {
	describeBy(suite.OnEachLine(list...), line, func(onLine []suite.Scenario) {
		describeBy(onLine, topic, func(onTopic []suite.Scenario) {
			for _, scenario := range onTopic {
				declare(runner, scenario)
			}
		})
	})
}

func line(s suite.Scenario) string  { return fmt.Sprintf("OpenCode %d.x", s.Line) }
func topic(s suite.Scenario) string { return strings.Split(s.Name, "/")[0] }

// describeBy opens a container for each run of scenarios that have one heading.
func describeBy(list []suite.Scenario, heading func(suite.Scenario) string, body func([]suite.Scenario)) {
	for len(list) > 0 {
		end := slices.IndexFunc(list, func(s suite.Scenario) bool { return heading(s) != heading(list[0]) })
		if end < 0 {
			end = len(list)
		}
		group := list[:end]
		ginkgo.Describe(heading(group[0]), func() { body(group) })
		list = list[end:]
	}
}

func declare(runner suite.Runner, scenario suite.Scenario) {
	var labels ginkgo.Labels
	for _, rule := range scenario.Rules {
		labels = append(labels, string(rule))
	}
	ginkgo.It(scenario.FullName(), labels, func(ctx context.Context) {
		switch result := runner.Run(ctx, scenario); result.Status {
		case suite.Passed:
		case suite.Skipped, suite.NotJudged:
			ginkgo.Skip(result.Reason)
		default:
			ginkgo.Fail(result.Explain())
		}
	})
}
