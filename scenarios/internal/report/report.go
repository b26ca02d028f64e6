// Package report presents the results of a run: in the terminal, as JSON and as JUnit.
package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// Report is the results of one run.
type Report struct {
	Connector string
	Tier      rig.Tier
	Results   []suite.Result
}

func (r Report) count(status suite.Status) int {
	n := 0
	for _, result := range r.Results {
		if result.Status == status {
			n++
		}
	}
	return n
}

// AllSkipped reports whether nothing was played.
func (r Report) AllSkipped() bool { return r.count(suite.Skipped) == len(r.Results) }

// ExitCode is never that of a pass if a scenario could not run.
func (r Report) ExitCode() int {
	switch {
	case r.count(suite.Failed) > 0:
		return exit.Failed
	case r.count(suite.Errored) > 0:
		return exit.CouldNotRun
	default:
		return exit.Passed
	}
}

// verdict is the worst status among a rule's scenarios on each line.
type verdict struct {
	Rule suite.Rule   `json:"rule"`
	V1   suite.Status `json:"v1,omitempty"`
	V2   suite.Status `json:"v2,omitempty"`
}

var bestFirst = []suite.Status{suite.Skipped, suite.Passed, suite.KnownFailing, suite.Errored, suite.Failed}

func (r Report) verdicts() []verdict {
	byRule := map[suite.Rule]verdict{}
	for _, result := range r.Results {
		for _, rule := range result.Scenario.Rules {
			v := byRule[rule]
			status := &v.V1
			if v.Rule = rule; result.Scenario.Line == 2 {
				status = &v.V2
			}
			if slices.Index(bestFirst, result.Status) > slices.Index(bestFirst, *status) {
				*status = result.Status
			}
			byRule[rule] = v
		}
	}
	return slices.SortedFunc(maps.Values(byRule), func(a, b verdict) int { return cmp.Compare(a.Rule, b.Rule) })
}

// reason is the result's own, which a scenario that was never tried does not have.
func reason(result suite.Result) string {
	if result.Status == suite.Errored {
		return cmp.Or(result.Reason, "not tried")
	}
	return result.Reason
}
