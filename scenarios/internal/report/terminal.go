package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// colours show only where standard output is a terminal.
var colours = map[suite.Status]color.Attribute{
	suite.Passed:       color.FgGreen,
	suite.Failed:       color.FgRed,
	suite.Errored:      color.FgMagenta,
	suite.KnownFailing: color.FgYellow,
	suite.Skipped:      color.Faint,
}

func paint(status suite.Status, width int) string {
	return color.New(colours[status]).Sprintf("%-*s", width, cmp.Or(status, "-"))
}

// WriteFailure explains a result if it is a failure or an error with a cause of its own.
func WriteFailure(w io.Writer, result suite.Result) {
	if result.Reason != "" && (result.Status == suite.Failed || result.Status == suite.Errored) {
		explanation := strings.ReplaceAll(strings.TrimSpace(result.Explain()), "\n", "\n    ")
		fmt.Fprintf(w, "%s %s\n    %s\n\n", paint(result.Status, 0), result.Scenario.FullName(), explanation)
	}
}

// WriteSummary writes the verdict on each rule that was tried, why scenarios were skipped, and the totals.
func (r Report) WriteSummary(w io.Writer, took time.Duration) {
	const ruleWidth, statusWidth = 26, len(suite.KnownFailing)
	fmt.Fprintf(w, "%-*s %-*s %s\n", ruleWidth, "RULE", statusWidth, "1.x", "2.x")
	for _, v := range r.verdicts() {
		fmt.Fprintf(w, "%-*s %s %s\n", ruleWidth, v.Rule, paint(v.V1, statusWidth), paint(v.V2, 0))
	}
	fmt.Fprintln(w)

	skipped := map[string]int{}
	for _, result := range r.Results {
		if result.Status == suite.Skipped {
			skipped[result.Reason]++
		}
	}
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		fmt.Fprintf(w, "%d skipped: each %s\n", skipped[why], why)
	}
	r.WriteTotals(w, took)
}

// WriteTotals writes one line that counts the results.
func (r Report) WriteTotals(w io.Writer, took time.Duration) {
	fmt.Fprintf(w, "%d passed, %d failed, %d skipped", r.count(suite.Passed), r.count(suite.Failed), r.count(suite.Skipped))
	if n := r.count(suite.KnownFailing); n > 0 {
		fmt.Fprintf(w, ", %d known to fail", n)
	}
	if n := r.count(suite.Errored); n > 0 {
		fmt.Fprintf(w, ", %d could not run", n)
	}
	fmt.Fprintf(w, " in %s (%s tier)\n", took.Round(10*time.Millisecond), r.Tier)
}
