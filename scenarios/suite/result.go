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
	"github.com/seatcheck/seatcheck/scenarios/internal/timeline"
)

// Status is the verdict on one scenario.
type Status string

// The statuses.
const (
	Passed       Status = "passed"
	Failed       Status = "failed"
	Skipped      Status = "skipped"
	KnownFailing Status = "known-failing"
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
	History    *history.History
	// Output is what the seats printed.
	Output string
	// Timeline is the path of the failure's page, if it was saved.
	Timeline string

	neverJoined bool
}

// Explain says which rule broke and what was expected, and shows the history around that.
func (r Result) Explain() string {
	var text strings.Builder
	if r.Status == Failed && len(r.Violations) > 0 {
		for _, rule := range r.Scenario.Rules {
			fmt.Fprintf(&text, "rule %s: %s\n", rule, rule.Definition().Says)
		}
	}
	fmt.Fprintln(&text, strings.TrimSpace(r.Reason))
	if len(r.Violations) > 0 {
		fmt.Fprintf(&text, "\n%s", timeline.Text(r.History, r.Violations[0]))
	}
	if r.Timeline != "" {
		fmt.Fprintf(&text, "\ntimeline: %s\n", r.Timeline)
	}
	return text.String()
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
	r.Timeline = filepath.Join(folder, "timeline.html")
	recorded, err := json.MarshalIndent(r.History, "", " ")
	return errors.Join(err,
		r.WriteTimeline(r.Timeline),
		os.WriteFile(filepath.Join(folder, "history.json"), recorded, 0o600),
		os.WriteFile(filepath.Join(folder, "failure.txt"), []byte(r.Explain()), 0o600),
		os.WriteFile(filepath.Join(folder, "seat.log"), []byte(r.Output), 0o600),
	)
}
