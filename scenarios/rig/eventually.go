package rig

import (
	"strings"
	"time"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
)

// Expectation is a positive check that waits.
type Expectation struct {
	world  *World
	actual any
	limit  time.Duration
}

// Eventually starts a check of actual, in the world's time. It takes what Gomega's Eventually takes:
// a value, or a function that may take a [gomega.Gomega] and may return an error after its value.
func (w *World) Eventually(actual any) Expectation {
	return Expectation{world: w, actual: actual, limit: w.Patience}
}

// Within sets how long the check waits. The world's slack is added.
func (e Expectation) Within(limit time.Duration) Expectation {
	e.limit = limit + e.world.Slack
	return e
}

// ShouldNot waits until the matcher does not match, and fails the run if it still does in time.
func (e Expectation) ShouldNot(matcher types.GomegaMatcher, why ...string) {
	e.Should(gomega.Not(matcher), why...)
}

// Should waits until the matcher matches, and fails the run if it does not in time.
func (e Expectation) Should(matcher types.GomegaMatcher, why ...string) {
	const outOfTime = "Timed out after "
	var failure string
	g := gomega.NewGomega(func(message string, _ ...int) { failure = message })
	// Gomega makes each single try, so that a function means just what it means there.
	try := func(matcher types.GomegaMatcher) (matched, final bool) {
		matched = g.Eventually(e.actual).WithContext(e.world.ctx).WithTimeout(0).WithPolling(time.Hour).Should(matcher)
		return matched, !strings.HasPrefix(failure, outOfTime)
	}
	var matched, final bool
	e.world.Until(e.limit, func() bool {
		matched, final = try(unworded{matcher})
		return matched || final
	})
	if !matched {
		matched, final = try(matcher)
	}
	switch {
	case matched:
	case final:
		Fail("%s", terse.Gomega(strings.Join(append(why, failure), "\n")))
	default:
		_, reason, _ := strings.Cut(failure, "\n")
		Fail("%s (after waiting %s)", terse.Gomega(strings.Join(append(why, reason), "\n")), e.limit)
	}
}

// unworded spares a matcher the wording of failures that nobody will read.
type unworded struct{ types.GomegaMatcher }

func (unworded) FailureMessage(any) string { return "" }
