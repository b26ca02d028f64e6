package suite

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/internal/pool"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// RunAll plays the scenarios, and calls done with each result, one at a time.
// If the connector cannot join, or is on another wire, one scenario says so, and no other is tried.
func (r Runner) RunAll(ctx context.Context, scenarios []Scenario, done func(Result)) {
	blocked, explained := r.probe(ctx, scenarios), false
	var playable []Scenario
	for _, s := range r.inStartOrder(scenarios) {
		probe, isBlocked := blocked[s.Line]
		if _, spared := r.spare(s); spared || !isBlocked {
			playable = append(playable, s)
			continue
		}
		result := Result{Scenario: s, Status: Errored}
		if !explained {
			result.Reason, result.Timeline, result.Log, explained = probe.Reason, probe.Timeline, probe.Log, true
		}
		done(result)
	}
	starting := make(chan struct{}, runtime.GOMAXPROCS(0))
	pool.Run(r.SideBySide, slices.Values(playable), func(_ int, s Scenario) Result {
		started := r.admit(starting)
		defer started()
		return r.run(ctx, s, started)
	}, done)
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

// probe tries a plain join and a DM on each line that has a scenario to run, and returns those that failed.
func (r Runner) probe(ctx context.Context, scenarios []Scenario) map[int]Result {
	probes, failed := map[int]Scenario{}, map[int]Result{}
	for _, s := range scenarios {
		if _, spared := r.spare(s); !spared {
			probes[s.Line] = Scenario{Name: "join", Line: s.Line, probe: true, Run: func(_ gomega.Gomega, w *World) { w.Seat.CheckFit() }}
		}
	}
	pool.Run(len(probes), maps.Values(probes), func(_ int, s Scenario) Result { return r.Run(ctx, s) }, func(result Result) {
		if result.Status == Errored || result.neverJoined {
			failed[result.Scenario.Line] = result
		}
	})
	return failed
}
