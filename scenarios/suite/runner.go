package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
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
	// T is the test that the virtual tier's bubbles belong to.
	T *testing.T

	// broker is shared by all scenarios, if it is set.
	broker *rig.Broker
}

// Run plays one scenario, which must have its line set, as [OnEachLine] does.
func (r Runner) Run(ctx context.Context, s Scenario) Result { return r.run(ctx, s, func() {}) }

// run calls started once, in real time, the costly part of a seat's start is over.
func (r Runner) run(ctx context.Context, s Scenario, started func()) Result {
	if reason := r.skipReason(s); reason != "" {
		return Result{Scenario: s, Status: Skipped, Reason: reason}
	}
	var result Result
	began := time.Now()
	if ctx.Err() == nil && r.Tier != rig.Virtual {
		result = r.play(ctx, s, started)
	} else if ctx.Err() == nil {
		// Waiting on a channel from outside would stop the bubble's clock.
		if err := bubble.Run(r.T, func() { result = r.play(context.WithoutCancel(ctx), s, started) }); err != nil {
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

func (r Runner) play(ctx context.Context, s Scenario, started func()) Result {
	w, err := rig.New(ctx, rig.Config{Tier: r.Tier, Line: s.Line, Subject: r.Subject, AckWait: r.AckWait, Seat: s.Seat, Broker: s.Broker, Shared: r.broker})
	if err != nil {
		return Result{Scenario: s, Status: Errored, Reason: err.Error()}
	}
	defer w.Close()
	if r.Tier != rig.Virtual {
		w.Go(func() {
			_ = rig.Catch(func() { // It fails if the world closes first.
				w.Until(w.Readiness, func() bool {
					return len(w.History().Of(history.SessionCreated, history.Presence, history.SeatExited)) > 0
				})
			})
			started()
		})
	}
	var judged *history.History
	failure := rig.Catch(func() {
		if !s.Manual {
			w.Seat.Join()
		}
		s.Run(gomega.NewGomega(func(message string, _ ...int) { rig.Fail("%s", message) }), w)
		w.Heal()
		judged = r.awaitFrames(w)
	})
	result := r.judge(s, cmp.Or(judged, w.History()), failure)
	for _, seat := range w.Seats() {
		result.Output += seat.Output()
	}
	return result
}

// awaitFrames lets a healed seat's event plane catch up. If it does not, runs-true says what is missing.
// It returns the history that was found complete, as in real time a later one may owe frames again.
func (r Runner) awaitFrames(w *World) (h *history.History) {
	for _, seat := range w.Seats() {
		// A seat may be on another line than its scenario, where the connector has no event plane.
		if seat.Line != w.Line && !r.Claims.Asks("events.runs", seat.Line) {
			seat.ExcuseFrames()
		}
	}
	w.Until(w.Patience, func() bool {
		h = w.History()
		return !r.Claims.Asks("events.runs", w.Line) || !invariant.FramesOwed(h)
	})
	return h
}

func (r Runner) judge(s Scenario, h *history.History, failure *rig.Failure) Result {
	result := Result{Scenario: s, Status: Passed, History: h}
	if failure != nil && failure.Setup {
		result.Status, result.Reason = Errored, failure.Reason
		if failure.Unsupported {
			result.Status, result.History = Skipped, nil
		}
		return result
	}
	result.Violations = invariant.Check(h, r.Claims.onLine(s.Line))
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
			done(r.play(context.Background(), s, func() {}))
		}
	})
	return errors.Join(err, crash)
}
