//go:build live

package endtoend_test

import (
	"slices"
	"testing"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

// BenchmarkWake times one scenario, set-up included, in the virtual tier and on real OpenCode.
func BenchmarkWake(b *testing.B) {
	live := []string{
		"--tier", "live",
		"--opencode", testtools.OpenCode(b, fakeopencode.Version1),
		"--opencode", testtools.OpenCode(b, fakeopencode.Version2),
	}
	for _, line := range []string{"v1", "v2"} {
		b.Run(line, func(b *testing.B) {
			var virtualMS, liveMS []float64
			for b.Loop() {
				// Either figure is from a process that has played a scenario before, as the live tier's probe is one.
				virtualMS = append(virtualMS, scenarioMS(b, line+"/batch/wake", "--repeat", "2"))
				liveMS = append(liveMS, scenarioMS(b, append(live, line+"/batch/wake")...))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(virtualMS), "virtual-ms")
			b.ReportMetric(median(liveMS), "live-ms")
			b.ReportMetric(median(liveMS)/median(virtualMS), "times-faster")
		})
	}
}

func scenarioMS(b *testing.B, args ...string) float64 {
	b.Helper()
	return passes(b, append([]string{"run"}, args...)...).Scenarios[0].MS
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
