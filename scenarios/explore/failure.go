package explore

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A failure is a broken invariant, or with none named, a run that could not be finished.
type failure struct {
	Invariant string `json:"invariant,omitempty"`
	Reason    string `json:"reason"`
}

func (f failure) name() string { return cmp.Or(f.Invariant, "aborted") }

// summary is the reason less the output or the stack that may follow it.
func (f failure) summary() string {
	first, _, _ := strings.Cut(f.Reason, "\n")
	return first
}

// particulars are the names, times and quotations by which two reports of one fault differ.
var particulars = regexp.MustCompile(`"(\\.|[^"\\])*"|[\pL_]*[0-9][\pL0-9._,]*`)

// kind is the same for failures that differ only in their particulars.
func (f failure) kind() string {
	return f.name() + ": " + particulars.ReplaceAllString(f.summary(), "_")
}

// failure finds the run's failure of a kind.
func (r run) failure(kind string) (failure, bool) {
	i := slices.IndexFunc(r.Failures, func(f failure) bool { return f.kind() == kind })
	if i < 0 {
		return failure{}, false
	}
	return r.Failures[i], true
}
