// Package report presents the results of a run: in the terminal, as JSON and as JUnit.
package report

import (
	"cmp"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// Report is the results of one run.
type Report struct {
	// Runner says what was asked of which connector, in which tier.
	Runner  suite.Runner
	Results []suite.Result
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

// NothingJudged reports whether every scenario was skipped or not judged.
func (r Report) NothingJudged() bool {
	return r.count(suite.Skipped)+r.count(suite.NotJudged) == len(r.Results)
}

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

// reason is the result's own, which a scenario that was never tried does not have.
func reason(result suite.Result) string {
	if result.Status == suite.Errored {
		return cmp.Or(result.Reason, "not tried")
	}
	return result.Reason
}
