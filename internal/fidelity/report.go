package fidelity

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Report is the outcome of a [Check].
type Report struct {
	Passed bool         `json:"passed"`
	Lines  []LineReport `json:"lines"`
	// Stale holds the listed differences that are no longer there.
	Stale []Listed `json:"stale,omitempty"`
}

// A LineReport is the outcome on one line of OpenCode.
type LineReport struct {
	Line int `json:"line"`
	// OpenCode is the version compared with, and Recorded that of the recordings.
	OpenCode string `json:"opencode"`
	Recorded string `json:"recorded"`
	// Live is false where recordings stood in for the real server.
	Live  bool     `json:"live"`
	Cases []Result `json:"cases"`
	// Added and Removed are the operations gained and lost since the recordings.
	Added   Operations `json:"addedOperations,omitempty"`
	Removed Operations `json:"removedOperations,omitempty"`
	// Validated counts the answers checked against the OpenAPI document. Breaches
	// are the operations and statuses at which both sides break it.
	Validated int      `json:"validatedAnswers"`
	Breaches  []string `json:"sharedBreaches,omitempty"`
}

// A Status is how a case came out.
type Status string

// The statuses.
const (
	Passed     Status = "passed"
	Failed     Status = "failed"
	Skipped    Status = "skipped"
	Unfinished Status = "error"
)

// A Result is the outcome of one case.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Problem says why the case was skipped or left unfinished.
	Problem     string       `json:"problem,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
}

// Unlisted returns the differences that have no reason.
func (r Result) Unlisted() []Difference {
	return slices.DeleteFunc(slices.Clone(r.Differences), func(d Difference) bool { return d.Reason != "" })
}

func (r Result) failed() bool { return r.Status == Failed || r.Status == Unfinished }

func (l LineReport) failed() bool {
	return len(l.Added)+len(l.Removed) > 0 || slices.ContainsFunc(l.Cases, Result.failed)
}

// WriteJSON writes the whole report, listed differences included.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// How much of a value, and how many differences of a case, the text shows.
const shownChars, shownDifferences = 160, 12

// WriteText says in plain words what differs. One change in OpenCode shows in
// many cases, so each difference is told once, under the first case that has it.
func (r *Report) WriteText(w io.Writer) {
	for _, line := range r.Lines {
		line.writeChanges(w)
	}
	for _, l := range r.Stale {
		fmt.Fprintf(w, "Listed for %s, but no longer there: %s\n\n", l.Cases, strings.Join(l.At, "; "))
	}
	for _, line := range r.Lines {
		fmt.Fprintln(w, line.summary())
	}
}

func (l LineReport) writeChanges(w io.Writer) {
	if l.failed() && l.OpenCode != l.Recorded {
		fmt.Fprintf(w, "The fake is true to OpenCode %s. This is what is different in %s.\n\n", l.Recorded, l.OpenCode)
	}
	writeOperations(w, "New operations:", l.Added)
	writeOperations(w, "Operations that are gone:", l.Removed)
	told := map[string]bool{}
	for _, result := range l.Cases {
		var news []string
		if result.Problem != "" {
			news = append(news, "Not played to its end: "+result.Problem)
		}
		unlisted := result.Unlisted()
		for _, d := range unlisted {
			if sentence := d.sentence("OpenCode " + l.OpenCode); !told[sentence] && len(news) < shownDifferences {
				told[sentence] = true
				news = append(news, fmt.Sprintf("%s\n      (%s)", sentence, clip(d.Context)))
			}
		}
		if len(news) > 0 {
			fmt.Fprintf(w, "%s: %s\n  - %s\n\n", result.Name, count(len(unlisted), "difference"), strings.Join(news, "\n  - "))
		} else if len(unlisted) > 0 {
			fmt.Fprintf(w, "%s: %s, as above\n\n", result.Name, count(len(unlisted), "difference"))
		}
	}
}

func writeOperations(w io.Writer, heading string, operations Operations) {
	if len(operations) > 0 {
		fmt.Fprintf(w, "%s\n  - %s\n\n", heading, strings.Join(keys(operations, Operation.String), "\n  - "))
	}
}

func (d Difference) sentence(opencode string) string {
	switch {
	case d.Fake == "":
		return fmt.Sprintf("%s comes only from %s: %s", d.At, opencode, clip(d.Real))
	case d.Real == "":
		return fmt.Sprintf("%s does not come from %s; the fake has %s", d.At, opencode, clip(d.Fake))
	default:
		return fmt.Sprintf("%s is %s in %s and %s in the fake", d.At, clip(d.Real), opencode, clip(d.Fake))
	}
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > shownChars {
		return string(runes[:shownChars]) + "…"
	}
	return text
}

func (l LineReport) summary() string {
	counts, listed := map[Status]int{}, 0
	for _, result := range l.Cases {
		counts[result.Status]++
		listed += len(result.Differences) - len(result.Unlisted())
	}
	against, validated := "the recordings of OpenCode", ""
	if l.Live {
		against, validated = "OpenCode", fmt.Sprintf(", %s checked against its OpenAPI document", count(l.Validated, "answer"))
	}
	return fmt.Sprintf("Against %s %s: %s the same, %d different, %d unfinished, %d skipped; %s%s.",
		against, l.OpenCode, count(counts[Passed], "case"), counts[Failed], counts[Unfinished], counts[Skipped],
		count(listed, "listed difference"), validated)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
