package suite

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Matches reports whether a pattern selects the scenario. A pattern is a rule's
// id, or whole segments from anywhere in the full name. Both may hold * and ?.
func (s Scenario) Matches(pattern string) bool {
	pattern = strings.ToLower(strings.Trim(pattern, "/"))
	matches := func(name string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(name)) // a malformed pattern selects nothing
		return matched
	}
	segments, width := strings.Split(s.FullName(), "/"), strings.Count(pattern, "/")+1
	for first := range len(segments) - width + 1 {
		if matches(strings.Join(segments[first:first+width], "/")) {
			return true
		}
	}
	return strings.Contains(pattern, ".") && slices.ContainsFunc(s.Rules, func(r Rule) bool { return matches(string(r)) })
}

// Select keeps the scenarios that any pattern matches, or all if there is none.
// A pattern that matches nothing is an error.
func Select(scenarios []Scenario, patterns ...string) ([]Scenario, error) {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(scenarios, func(s Scenario) bool { return s.Matches(pattern) }) {
			return nil, fmt.Errorf("no scenario matches %q; `seatcheck list` shows their names and rules", pattern)
		}
	}
	return slices.DeleteFunc(slices.Clone(scenarios), func(s Scenario) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, s.Matches)
	}), nil
}
