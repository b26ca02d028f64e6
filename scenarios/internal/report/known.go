package report

import (
	"fmt"
	"strings"

	"github.com/seatcheck/seatcheck/internal/yamlfile"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// KnownFailing lists the scenarios that a connector is known to fail.
type KnownFailing []knownEntry

type knownEntry struct{ place, pattern, why string }

// ReadKnownFailing reads a list with one pattern to a line, each of which must match
// something in the catalogue, or name a race: one list serves runs that are given other
// race files. What follows a # is a comment, and the reason for the entry before it.
func ReadKnownFailing(path string, catalogue []suite.Scenario) (KnownFailing, error) {
	text, err := yamlfile.Text(path)
	if err != nil {
		return nil, err
	}
	var list KnownFailing
	for i, line := range strings.Split(text, "\n") {
		pattern, why, _ := strings.Cut(line, "#")
		entry := knownEntry{fmt.Sprintf("%s:%d", path, i+1), strings.TrimSpace(pattern), strings.TrimSpace(why)}
		if entry.pattern == "" {
			continue
		}
		if len(strings.Fields(entry.pattern)) > 1 {
			return nil, fmt.Errorf("%s: %q is more than one pattern; write one to a line, and a reason after #", entry.place, entry.pattern)
		}
		if _, err := suite.Select(catalogue, entry.pattern); err != nil && !strings.Contains("/"+strings.ToLower(entry.pattern), "/race/") {
			return nil, fmt.Errorf("%s: %w", entry.place, err)
		}
		list = append(list, entry)
	}
	return list, nil
}

// Apply excuses a listed failure and fails a listed pass. It never excuses a scenario that could not run.
func (k KnownFailing) Apply(result suite.Result) suite.Result {
	for _, entry := range k {
		switch {
		case !result.Scenario.Matches(entry.pattern):
		case result.Status == suite.Failed:
			result.Status = suite.KnownFailing
			result.Reason = strings.TrimSpace(entry.why + "\n" + result.Reason)
			return result
		case result.Status == suite.Passed:
			result.Status = suite.Failed
			result.Reason = fmt.Sprintf("It passes, but %s lists %q as known to fail. Remove or narrow that line.", entry.place, entry.pattern)
			return result
		}
	}
	return result
}
