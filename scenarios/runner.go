package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/internal/invariant"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// Runner plays scenarios against one connector in one tier.
type Runner struct {
	Tier    rig.Tier
	Subject rig.Subject
	// Claims says which rules and invariants apply; nil means all.
	Claims *Claims
	// Lines are those that the connector and the tier have; nil means both.
	Lines []int
	// AckWait replaces the standard minute.
	AckWait time.Duration
	// SideBySide is how many scenarios run at once; one by default, as the virtual tier requires.
	SideBySide int
	// Artifacts is the folder in which failures are saved, if any.
	Artifacts string
	// T is the test that the virtual tier's bubbles belong to.
	T *testing.T
}

// RunAll plays the scenarios, and calls done with each result, one at a time.
// If the connector cannot join at all, the first scenario says so, with its output, and no other is tried.
func (r Runner) RunAll(ctx context.Context, scenarios []Scenario, done func(Result)) {
	var (
		blocked = map[int]bool{}
		probed  = map[int]bool{}
		running errgroup.Group
		mu      sync.Mutex
	)
	finish := func(result Result) {
		mu.Lock()
		defer mu.Unlock()
		done(result)
	}
	running.SetLimit(max(r.SideBySide, 1))
	for _, s := range scenarios {
		runnable := r.skipReason(s) == ""
		if runnable && r.Tier != rig.Virtual && !probed[s.Line] {
			probed[s.Line] = true
			if probe := r.probe(ctx, s.Line); probe.Status == Errored || probe.neverJoined {
				blocked[s.Line] = true
				finish(Result{Scenario: s, Status: Errored, Reason: probe.Reason})
				continue
			}
		}
		if runnable && blocked[s.Line] {
			finish(Result{Scenario: s, Status: Errored})
			continue
		}
		running.Go(func() error {
			finish(r.Run(ctx, s))
			return nil
		})
	}
	_ = running.Wait()
}

// probe tries a plain join.
func (r Runner) probe(ctx context.Context, line int) Result {
	return r.play(ctx, Scenario{Line: line, Run: func(gomega.Gomega, *World) {}})
}

// Run plays one scenario, which must have its line set, as [OnEachLine] does.
func (r Runner) Run(ctx context.Context, s Scenario) Result {
	if reason := r.skipReason(s); reason != "" {
		return Result{Scenario: s, Status: Skipped, Reason: reason}
	}
	var result Result
	began := time.Now()
	if ctx.Err() == nil && r.Tier != rig.Virtual {
		result = r.play(ctx, s)
	} else if ctx.Err() == nil {
		// Waiting on a channel from outside would stop the bubble's clock.
		if err := bubble.Run(r.T, func() { result = r.play(context.WithoutCancel(ctx), s) }); err != nil {
			result = Result{Scenario: s, Status: Errored, Reason: result.Reason + "\n" + err.Error()}
		}
	}
	if ctx.Err() != nil && result.Status != Passed {
		return Result{Scenario: s, Status: Errored}
	}
	result.Took = time.Since(began)
	if result.Status != Passed && result.History != nil && r.Artifacts != "" {
		if err := result.save(r.Artifacts); err != nil {
			result.Timeline, result.Reason = "", result.Reason+"\nThe artifacts were not saved: "+err.Error()
		}
	}
	return result
}

func (r Runner) skipReason(s Scenario) string {
	if lacks := s.lacks(r.Tier); lacks != "" {
		return "needs " + lacks
	}
	if r.Lines != nil && !slices.Contains(r.Lines, s.Line) {
		return fmt.Sprintf("needs OpenCode %d.x", s.Line)
	}
	for _, rule := range s.Rules {
		if !r.Claims.Asks(rule, s.Line) {
			return "needs a rule that is not claimed"
		}
	}
	return ""
}

func (r Runner) play(ctx context.Context, s Scenario) Result {
	w, err := rig.New(ctx, rig.Config{Tier: r.Tier, Line: s.Line, Subject: r.Subject, AckWait: r.AckWait, Seat: s.Seat, Broker: s.Broker})
	if err != nil {
		return Result{Scenario: s, Status: Errored, Reason: err.Error()}
	}
	defer w.Close()
	failure := rig.Catch(func() {
		if !s.Manual {
			w.Seat.Join()
		}
		s.Run(gomega.NewGomega(func(message string, _ ...int) { rig.Fail("%s", message) }), w)
		w.Heal()
	})
	result := r.judge(s, w.History(), failure)
	for _, seat := range w.Seats() {
		result.Output += seat.Output()
	}
	return result
}

func (r Runner) judge(s Scenario, h *history.History, failure *rig.Failure) Result {
	result := Result{Scenario: s, Status: Passed, History: h}
	if failure != nil && failure.Setup {
		result.Status, result.Reason = Errored, failure.Reason
		return result
	}
	result.Violations = invariant.Check(h, r.Claims.Profile)
	for _, e := range h.Of(history.Unmodelled) {
		result.Violations = append(result.Violations, history.Violation{Step: e.Step, Reason: "The seat called " + e.Detail + ", which the fake does not model."})
	}
	if failure != nil {
		result.neverJoined = failure.NeverJoined
		result.Violations = append(result.Violations, history.Violation{Step: max(len(h.Entries)-1, 0), Reason: failure.Reason})
	}
	var reasons []string
	for _, v := range result.Violations {
		result.Status = Failed
		if v.Invariant != "" {
			v.Reason = "invariant " + v.Invariant + ": " + v.Reason
		}
		reasons = append(reasons, v.Reason)
	}
	result.Reason = strings.Join(reasons, "\n")
	return result
}
