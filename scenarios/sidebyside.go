package scenarios

import (
	"context"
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
	for _, s := range scenarios {
		if reason, isBlocked := blocked[s.Line]; isBlocked && r.skipReason(s) == "" {
			if explained {
				reason = ""
			}
			explained = true
			finish(Result{Scenario: s, Status: Errored, Reason: reason})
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

// admit waits for a turn to start a seat. Starts take the most CPU, and too many
// at once would keep the seats that already run from renewing in time.
func (r Runner) admit(starting chan struct{}) (started func()) {
	// A start that takes longer is waiting for something, and not for the CPU.
	longest := time.Second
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

// probe tries a plain join on each line that has a scenario to run, and returns why it failed where it did.
func (r Runner) probe(ctx context.Context, scenarios []Scenario) map[int]string {
	if r.Tier == rig.Virtual {
		return nil
	}
	lines := map[int]*Result{}
	for _, s := range scenarios {
		if r.skipReason(s) == "" {
			lines[s.Line] = new(Result)
		}
	}
	var probing sync.WaitGroup
	for line, result := range lines {
		probing.Go(func() { *result = r.play(ctx, Scenario{Line: line, Run: func(gomega.Gomega, *World) {}}, func() {}) })
	}
	probing.Wait()

	blocked := map[int]string{}
	for line, result := range lines {
		if ctx.Err() == nil && (result.Status == Errored || result.neverJoined) {
			blocked[line] = result.Reason
		}
	}
	return blocked
}
