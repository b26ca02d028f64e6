package scenarios

import (
	"context"
	"maps"
	"runtime"
	"sync"
	"time"

	"github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// RunAll plays the scenarios, and calls done with each result, one at a time.
// If the connector cannot join at all, one scenario says so, with its output, and no other is tried.
func (r Runner) RunAll(ctx context.Context, scenarios []Scenario, done func(Result)) {
	var (
		running errgroup.Group
		mu      sync.Mutex
	)
	finish := func(result Result) {
		mu.Lock()
		defer mu.Unlock()
		done(result)
	}
	running.SetLimit(max(r.SideBySide, 1))
	blocked, explained := r.probe(ctx, scenarios), false
	starting := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, s := range r.inStartOrder(scenarios) {
		if probe, isBlocked := blocked[s.Line]; isBlocked && r.skipReason(s) == "" {
			result := Result{Scenario: s, Status: Errored}
			if !explained {
				result.Reason, result.Timeline, explained = probe.Reason, probe.Timeline, true
			}
			finish(result)
			continue
		}
		running.Go(func() error {
			started := r.admit(starting)
			defer started()
			finish(r.run(ctx, s, started))
			return nil
		})
	}
	_ = running.Wait()
}

// inStartOrder puts the slow scenarios first, so that they wait while the others work.
func (r Runner) inStartOrder(scenarios []Scenario) []Scenario {
	var slow, others []Scenario
	for _, s := range scenarios {
		if s.Slow && r.SideBySide > 1 {
			slow = append(slow, s)
		} else {
			others = append(others, s)
		}
	}
	return append(slow, others...)
}

// admit waits for a turn to start a seat. Starts take the most CPU, and too many
// at once would keep the seats that already run from renewing in time.
func (r Runner) admit(starting chan struct{}) (started func()) {
	// A start that takes longer is waiting for something, and not for the CPU.
	longest := 3 * time.Second
	if r.Tier == rig.Live {
		longest = 10 * time.Second
	}
	starting <- struct{}{}
	leave := sync.OnceFunc(func() { <-starting })
	overdue := time.AfterFunc(longest, leave)
	return func() {
		overdue.Stop()
		leave()
	}
}

// probe tries a plain join on each line that has a scenario to run, and returns those that failed.
func (r Runner) probe(ctx context.Context, scenarios []Scenario) map[int]*Result {
	results := map[int]*Result{}
	var probing sync.WaitGroup
	for _, s := range scenarios {
		if r.Tier != rig.Virtual && results[s.Line] == nil && r.skipReason(s) == "" {
			result := new(Result)
			results[s.Line] = result
			probing.Go(func() {
				*result = r.Run(ctx, Scenario{Name: "join", Line: s.Line, Run: func(gomega.Gomega, *World) {}})
			})
		}
	}
	probing.Wait()
	maps.DeleteFunc(results, func(_ int, result *Result) bool { return result.Status != Errored && !result.neverJoined })
	return results
}
