package explore

import (
	"testing"
	"time"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/internal/pool"
)

// BenchmarkSchedule plays schedules as one worker does, with healing and checking.
func BenchmarkSchedule(b *testing.B) {
	scratch, err := pool.ScratchFolder()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(scratch.Remove)
	b.Setenv("TMPDIR", scratch.Dir)
	var (
		moves  int
		passed time.Duration
	)
	count := func(n news) {
		if n.Move != nil {
			moves++
		}
	}
	err = scenarios.Virtual(bubble.T()).Series(func(play func(scenarios.Scenario) bool) {
		for n := range b.N {
			play(job{Plan: Plan{Seed: 1}, Number: n}.scenario(count))
		}
	}, func(result scenarios.Result) {
		passed += result.History.Entries[len(result.History.Entries)-1].At
	})
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "schedules/s")
	b.ReportMetric(float64(moves)/float64(b.N), "moves/op")
	b.ReportMetric(passed.Seconds()/float64(b.N), "virtual-s/op")
}
