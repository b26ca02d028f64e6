package fidelity

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/tidwall/match"

	"github.com/seatcheck/seatcheck/internal/yamlfile"
)

// A Listed is a difference that is known and accepted. In its patterns, * stands
// for any text.
type Listed struct {
	// Cases is a pattern for the names of cases.
	Cases string `json:"cases"`
	// At holds patterns for [Difference.At]. Each must still match something.
	At []string `json:"at"`
	// Real, if set, is a pattern that [Difference.Real] must fit too.
	Real   string `json:"real,omitempty"`
	Reason string `json:"reason"`
}

// ReadListed reads every list of differences among the recordings.
func ReadListed(recordings fs.FS) ([]Listed, error) {
	names, err := fs.Glob(recordings, "differences/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []Listed
	for _, name := range names {
		listed, err := readList(recordings, name)
		if err != nil {
			return nil, err
		}
		all = append(all, listed...)
	}
	return all, nil
}

func readList(recordings fs.FS, name string) ([]Listed, error) {
	data, err := fs.ReadFile(recordings, name)
	if err != nil {
		return nil, err
	}
	file, err := yamlfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	var list struct {
		Version     int      `json:"version"`
		Differences []Listed `json:"differences"`
	}
	if err := file.Decode(&list); err != nil {
		return nil, err
	}
	if list.Version != formatVersion {
		return nil, file.Errorf("$.version", "the version must be %d", formatVersion)
	}
	for i, l := range list.Differences {
		if l.Cases == "" || len(l.At) == 0 || l.Reason == "" {
			return nil, file.Errorf(fmt.Sprintf("$.differences[%d]", i), "a difference needs cases, at and a reason")
		}
	}
	return list.Differences, nil
}

func (l Listed) names(name string) bool { return match.Match(name, l.Cases) }

func (l Listed) covers(at string, d Difference) bool {
	return match.Match(d.At, at) && (l.Real == "" || match.Match(d.Real, l.Real))
}

// excuse gives each listed difference of the result its reason.
func excuse(result *Result, listed []Listed) {
	for i, d := range result.Differences {
		for _, l := range listed {
			if l.names(result.Name) && slices.ContainsFunc(l.At, func(at string) bool { return l.covers(at, d) }) {
				result.Differences[i].Reason = l.Reason
			}
		}
	}
}

// stale returns the places that are listed and were not seen. It judges an entry
// only if all the cases that it names were played, slow ones aside.
func stale(listed []Listed, catalogue []Case, results []Result) []Listed {
	played := map[string]Result{}
	for _, result := range results {
		if result.Status == Passed || result.Status == Failed {
			played[result.Name] = result
		}
	}
	var gone []Listed
	for _, l := range listed {
		seen, judged := l.evidence(catalogue, played)
		l.At = slices.DeleteFunc(slices.Clone(l.At), func(at string) bool {
			return slices.ContainsFunc(seen, func(d Difference) bool { return l.covers(at, d) })
		})
		if judged && len(l.At) > 0 {
			gone = append(gone, l)
		}
	}
	return gone
}

func (l Listed) evidence(catalogue []Case, played map[string]Result) (seen []Difference, enough bool) {
	named := slices.DeleteFunc(slices.Clone(catalogue), func(c Case) bool { return !l.names(c.Name) })
	enough = len(named) == 0
	for _, c := range named {
		result, ok := played[c.Name]
		if !ok && !c.Slow {
			return nil, false
		}
		seen, enough = append(seen, result.Differences...), enough || ok
	}
	return seen, enough
}
