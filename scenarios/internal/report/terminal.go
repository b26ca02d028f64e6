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

	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
	"github.com/seatcheck/seatcheck/scenarios/invariant"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// colours show only where standard output is a terminal.
var colours = map[string]color.Attribute{
	string(suite.Passed):       color.FgGreen,
	string(invariant.Holds):    color.FgGreen,
	string(suite.Failed):       color.FgRed,
	string(invariant.Broken):   color.FgRed,
	string(suite.Errored):      color.FgMagenta,
	string(suite.KnownFailing): color.FgYellow,
	string(suite.NotJudged):    color.FgYellow,
	string(suite.Skipped):      color.Faint,
}

func paint[Status ~string](status Status, width int) string {
	return color.New(colours[string(status)]).Sprintf("%-*s", width, cmp.Or(status, "-"))
}

// Failures explains failures and errors as they come, and each cause once.
type Failures struct {
	Out io.Writer
	// first has the scenario that each reason was first told of.
	first map[string]string
}

// Write explains a result if it is a failure, or an error with a cause of its own.
func (f *Failures) Write(result suite.Result) {
	if result.Reason == "" || result.Status != suite.Failed && result.Status != suite.Errored {
		return
	}
	name := terse.Printable(result.Scenario.FullName())
	switch first, told := f.first[result.Reason]; {
	case !told:
		if f.first == nil {
			f.first = map[string]string{}
		}
		f.first[result.Reason] = name
		explanation := strings.ReplaceAll(strings.TrimSpace(result.Explain()), "\n", "\n    ")
		fmt.Fprintf(f.Out, "%s %s\n    %s\n\n", paint(result.Status, 0), name, explanation)
	case result.Status == suite.Failed:
		fmt.Fprintf(f.Out, "%s %s, as %s did\n\n", paint(result.Status, 0), name, first)
	}
}

// WriteSummary writes the verdict on each rule that is asked and on each invariant, what was not played, and the totals.
func (r Report) WriteSummary(w io.Writer, took time.Duration) {
	writeTable(w, "RULE", r.rules())
	writeTable(w, "INVARIANT", r.invariants())
	skipped := map[string]int{}
	for _, result := range r.Results {
		switch {
		case result.Status == suite.NotJudged:
			fmt.Fprintf(w, "%s not judged: %s\n", result.Scenario.FullName(), result.Reason)
		case result.Status != suite.Skipped:
		case strings.HasPrefix(result.Reason, suite.NotClaimed):
			skipped[strings.TrimSuffix(suite.NotClaimed, ":")]++
		default:
			skipped[result.Reason]++
		}
	}
	for _, why := range slices.Sorted(maps.Keys(skipped)) {
		fmt.Fprintf(w, "%d skipped: each %s\n", skipped[why], why)
	}
	r.WriteTotals(w, took)
}

func writeTable(w io.Writer, heading string, rows []row) {
	const idWidth, statusWidth = 26, len(suite.KnownFailing)
	unasked := func(v verdict) bool { return v.status == "" || v.status == string(suite.Skipped) }
	if rows = slices.DeleteFunc(rows, func(r row) bool { return unasked(r.lines[0]) && unasked(r.lines[1]) }); len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "%-*s %-*s %s\n", idWidth, heading, statusWidth, "1.x", "2.x")
	for _, r := range rows {
		last := paint(r.lines[1].status, 0)
		if why := cmp.Or(r.lines[0].why, r.lines[1].why); why != "" {
			last = paint(r.lines[1].status, statusWidth) + " " + why
		}
		fmt.Fprintf(w, "%-*s %s %s\n", idWidth, r.id, paint(r.lines[0].status, statusWidth), last)
	}
	fmt.Fprintln(w)
}

// WriteTotals counts the excuses that were used, and the results.
func (r Report) WriteTotals(w io.Writer, took time.Duration) {
	if used := excuses(r.Results...); len(used) > 0 {
		fmt.Fprintln(w, "excuses used:", listExcuses(used))
	}
	fmt.Fprintf(w, "%d passed, %d failed, %d skipped", r.count(suite.Passed), r.count(suite.Failed), r.count(suite.Skipped))
	for _, other := range []struct {
		status suite.Status
		words  string
	}{{suite.NotJudged, "not judged"}, {suite.KnownFailing, "known to fail"}, {suite.Errored, "could not run"}} {
		if n := r.count(other.status); n > 0 {
			fmt.Fprintf(w, ", %d %s", n, other.words)
		}
	}
	fmt.Fprintf(w, " in %s (%s tier)\n", took.Round(10*time.Millisecond), r.Runner.Tier)
}
