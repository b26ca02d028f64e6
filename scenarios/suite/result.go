package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
	"github.com/seatcheck/seatcheck/scenarios/internal/timeline"
	"github.com/seatcheck/seatcheck/scenarios/invariant"
)

// Status is the verdict on one scenario.
type Status string

// The statuses.
const (
	Passed       Status = "passed"
	Failed       Status = "failed"
	Skipped      Status = "skipped"
	KnownFailing Status = "known-failing"
	// NotJudged means that the scenario ran, but nothing came about in it that could have failed the connector.
	NotJudged Status = "not-judged"
	// Errored means that the scenario could not run, which is neither a pass nor a failure.
	Errored Status = "error"
)

// Result is what came of one scenario.
type Result struct {
	Scenario Scenario `json:"-"`
	Status   Status
	// Took includes setting the world up and taking it down.
	Took time.Duration
	// Reason says why the scenario did not pass.
	Reason string
	// Violations lists the broken invariants, then the scenario's own failed expectation.
	Violations []history.Violation
	// Invariants has the verdict on each invariant that applies.
	Invariants []invariant.Judgement
	History    *history.History
	// Output is what the seats printed.
	Output string
	// Timeline and Log are the paths of the failure's page and of that output, if they were saved.
	Timeline, Log string

	neverJoined bool
}

// Explain says which rule broke and what was expected, and shows the steps that matter.
func (r Result) Explain() string {
	var text strings.Builder
	if r.Status == Failed && len(r.Violations) > 0 {
		for _, rule := range r.Scenario.Rules {
			fmt.Fprintf(&text, "rule %s: %s\n", rule, rule.Definition().Says)
		}
	}
	fmt.Fprintln(&text, strings.TrimSpace(r.Reason))
	if len(r.Violations) > 0 && !r.neverJoined {
		fmt.Fprintf(&text, "\n%s", timeline.Text(r.History, r.Violations[0]))
	}
	if r.Timeline != "" {
		fmt.Fprintf(&text, "\ntimeline: %s\n", r.Timeline)
	}
	if r.Log != "" {
		fmt.Fprintf(&text, "log: %s\n", r.Log)
	}
	return terse.Printable(text.String())
}

// WriteTimeline saves the history as one self-contained page.
func (r Result) WriteTimeline(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(timeline.HTML(file, timeline.Page{Title: r.Scenario.FullName(), History: r.History, Violations: r.Violations}), file.Close())
}

// save writes a failure's artifacts into a folder of its own under root.
func (r *Result) save(root string) error {
	folder := filepath.Join(root, strings.ReplaceAll(r.Scenario.FullName(), "/", "_"))
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	r.Timeline, r.Log = filepath.Join(folder, "timeline.html"), filepath.Join(folder, "seat.log")
	recorded, err := json.MarshalIndent(r.History, "", " ")
	return errors.Join(err,
		r.WriteTimeline(r.Timeline),
		os.WriteFile(filepath.Join(folder, "history.json"), recorded, 0o600),
		os.WriteFile(filepath.Join(folder, "failure.txt"), []byte(r.Explain()), 0o600),
		os.WriteFile(r.Log, []byte(r.Output), 0o600),
	)
}
