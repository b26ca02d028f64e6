package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/seatcheck/seatcheck/internal/testtools"
)

// slowModel is a stand whose model takes a time for each call, and counts the calls.
func slowModel(b *testing.B, line hostLine, each time.Duration) (*stand, *atomic.Int64) {
	calls := new(atomic.Int64)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-time.After(each):
			fmt.Fprint(w, `[{"text":"Done."}]`)
		case <-r.Context().Done():
		}
	}))
	b.Cleanup(model.Close)
	script := filepath.Join(b.TempDir(), "script.yaml")
	must(0, os.WriteFile(script, []byte("version: 1\nremote: "+model.URL), 0o600))
	return newStand(b, line, "--script", script), calls
}

// workOff sends DMs at once, and waits until each is acked, in order. It returns the most that the seat had resident, in MB.
func (s *stand) workOff(seat *process.Process, count int, text string) (resident float64) {
	const sequenceToken = 5 // of an ack's subject
	for id := range count {
		must(s.js.PublishAsync(toAda, envelope(id, text)))
	}
	for id := range count {
		if sequence := strings.Split(s.awaitAck().Subject, ".")[sequenceToken]; sequence != strconv.Itoa(id+1) {
			s.b.Fatalf("ack %d is of DM %s", id+1, sequence)
		}
		if id%max(count/50, 1) == 0 {
			resident = max(resident, float64(must(seat.MemoryInfo()).RSS)/1e6)
		}
	}
	return resident
}

// BenchmarkBurst times 2,000 DMs that come at once, beside the time that the model takes for them.
func BenchmarkBurst(b *testing.B) {
	const count, modelCall = 2000, 500 * time.Millisecond
	testtools.Bun(b)
	for _, line := range hostLines {
		b.Run(line.name, func(b *testing.B) {
			for b.Loop() {
				s, calls := slowModel(b, line, modelCall)
				seat, _ := s.seat()
				began := time.Now()
				s.workOff(seat, count, "hello")
				b.ReportMetric(time.Since(began).Seconds(), "seconds")
				b.ReportMetric(float64(time.Since(began))/float64(calls.Load()*int64(modelCall)), "times-the-model")
				b.ReportMetric(float64(calls.Load()), "turns")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkHeavyBacklog watches the seat's memory while it works off 18 MB of DMs, which come at once.
func BenchmarkHeavyBacklog(b *testing.B) {
	const total = 18_000_000
	testtools.Bun(b)
	for _, each := range []int{90_000, 900_000} {
		b.Run(fmt.Sprint(each/1000, "kB"), func(b *testing.B) {
			for b.Loop() {
				s, _ := slowModel(b, hostLines[0], 50*time.Millisecond)
				seat, _ := s.seat()
				b.ReportMetric(s.workOff(seat, total/each, strings.Repeat("word ", each/5)), "seat-resident-MB")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
