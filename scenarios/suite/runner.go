package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
	"github.com/seatcheck/seatcheck/scenarios/invariant"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// Runner plays scenarios against one connector in one tier.
type Runner struct {
	Tier    rig.Tier
	Subject rig.Subject
	// Connector is the subject's name in reports.
	Connector string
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
	// Strict is for a connector that every scenario was written to fit. One that cannot be
	// staged is then an error, and a call that the fake does not model is a failure.
	Strict bool
	// T is the test that the virtual tier's bubbles belong to.
	T *testing.T

	// broker is shared by all scenarios, if it is set.
	broker *rig.Broker
}

// Run plays one scenario, which must have its line set, as [OnEachLine] does.
func (r Runner) Run(ctx context.Context, s Scenario) Result { return r.run(ctx, s, func() {}) }

// run calls started once, in real time, the costly part of a seat's start is over.
func (r Runner) run(ctx context.Context, s Scenario, started func()) Result {
	if result, spared := r.spare(s); spared {
		return result
	}
	var result Result
	began := time.Now()
	if ctx.Err() == nil && r.Tier != rig.Virtual {
		result = r.play(ctx, s, started)
	} else if ctx.Err() == nil {
		if err := bubble.Run(r.T, func() { result = r.play(ctx, s, nil) }); err != nil {
			result = Result{Scenario: s, Status: Errored, Reason: result.Reason + "\n" + err.Error()}
		}
	}
	if ctx.Err() != nil && result.Status != Passed {
		return Result{Scenario: s, Status: Errored}
	}
	result.Took = time.Since(began)
	if (result.Status == Failed || result.Status == Errored) && result.History != nil && r.Artifacts != "" {
		if err := result.save(r.Artifacts); err != nil {
			result.Timeline, result.Log, result.Reason = "", "", result.Reason+"\nThe artifacts were not saved: "+err.Error()
		}
	}
	return result
}

// spare gives the result of a scenario that is not to be played.
func (r Runner) spare(s Scenario) (result Result, spared bool) {
	skipped := func(format string, args ...any) (Result, bool) {
		return Result{Scenario: s, Status: Skipped, Reason: fmt.Sprintf(format, args...)}, true
	}
	if err := s.validate(); err != nil {
		return Result{Scenario: s, Status: Errored, Reason: "The scenario is refused: " + err.Error()}, true
	}
	if err := r.Claims.validate(); err != nil {
		return Result{Scenario: s, Status: Errored, Reason: "The runner's claims are refused: " + err.Error()}, true
	}
	if !r.HasLine(s.Line) {
		return skipped("needs OpenCode %d.x", s.Line)
	}
	for _, rule := range slices.Concat(s.Rules, s.Uses) {
		if !r.Claims.Asks(rule, s.Line) {
			return skipped("%s %s", NotClaimed, rule)
		}
	}
	if lacks := s.lacks(r.Tier); lacks != "" {
		return skipped("needs %s", lacks)
	}
	return Result{}, false
}

// NotClaimed starts the reason for skipping a scenario whose rule is not asked of the connector.
const NotClaimed = "needs a rule that is not claimed:"

// HasLine reports whether the connector and the tier have an OpenCode line.
func (r Runner) HasLine(line int) bool { return r.Lines == nil || slices.Contains(r.Lines, line) }

func (r Runner) play(ctx context.Context, s Scenario, started func()) Result {
	config := rig.Config{
		Tier: r.Tier, Line: s.Line, Subject: r.Subject, AckWait: r.AckWait, Seat: s.Seat, Broker: s.Broker, Shared: r.broker,
		Pending: func(h *history.History) bool { return invariant.Pending(h, r.Claims.onLine(s.Line)) },
	}
	if s.Race {
		config.AckWait = rig.StandardAckWait
	}
	w, err := rig.New(ctx, config)
	if err != nil {
		return Result{Scenario: s, Status: Errored, Reason: err.Error()}
	}
	defer w.Close()
	if started != nil {
		w.Go(func() {
			_ = rig.Catch(func() { // It fails if the world closes first.
				w.Until(w.Readiness, func() bool {
					return len(w.History().Of(history.SessionCreated, history.Presence, history.SeatExited)) > 0
				})
			})
			started()
		})
	}
	failure := rig.Catch(func() {
		if !s.Manual {
			w.Seat.Join()
		}
		s.Run(gomega.NewGomega(failExpectation), w)
	})
	h := w.History()
	if (failure == nil || failure.Unstaged) && !s.probe {
		failure = cmp.Or(rig.Catch(func() { h = r.heal(w) }), failure)
	}
	return r.judge(s, w, h, failure)
}

func failExpectation(message string, skip ...int) {
	_, file, line, _ := runtime.Caller(1 + slices.Max(append(skip, 0)))
	rig.Fail("%s (%s:%d)", terse.Gomega(message), filepath.Base(file), line)
}

func (r Runner) heal(w *World) *history.History {
	for _, seat := range w.Seats() {
		// A seat may be on another line than its scenario, where the connector has no event plane.
		if seat.Line != w.Line && !r.Claims.Asks("events.runs", seat.Line) {
			seat.ExcuseFrames()
		}
	}
	return w.Heal()
}

// Series plays scenarios in the virtual tier one after another, and calls done
// with each result. They share one plain broker, whose start costs more than
// most scenarios do. Both callbacks run under virtual time, which stands still
// while they wait for a file or a pipe.
func (r Runner) Series(scenarios iter.Seq[Scenario], done func(Result)) error {
	dir, err := os.MkdirTemp("", "seatcheck-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	crash := bubble.Run(r.T, func() {
		if r.broker, err = rig.StartBroker(dir, rig.BrokerSpec{}); err != nil {
			return
		}
		defer r.broker.Close()
		for s := range scenarios {
			done(r.play(context.Background(), s, nil))
		}
	})
	return errors.Join(err, crash)
}
