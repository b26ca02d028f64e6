package scenarios_test

import (
	"bytes"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/inprocess"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// BenchmarkPublishTurn times a turn's way from the host's events to the broker, through the
// bridge, the read of the session and the log on disk: in a new session, and in a long one.
func BenchmarkPublishTurn(b *testing.B) {
	const longSession = 5000
	for _, line := range []int{1, 2} {
		b.Run(fmt.Sprint("v", line), func(b *testing.B) {
			fresh, long := newPublishing(b, line), newPublishing(b, line)
			long.store(longSession)
			long.turn()
			var inFresh, inLong []time.Duration
			for b.Loop() {
				fresh.Host.NewSession()
				inFresh, inLong = append(inFresh, fresh.turn()), append(inLong, long.turn())
			}
			median := func(times []time.Duration) float64 {
				return float64(slices.Sorted(slices.Values(times))[len(times)/2].Microseconds())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(inFresh), "new-µs")
			b.ReportMetric(median(inLong), "5000-µs")
			b.ReportMetric(median(inLong)/median(inFresh), "times-as-long")
		})
	}
}

// publishing is our seat and the fake in this process, under real time.
type publishing struct {
	*rig.World
	g      Gomega
	frames *nats.Subscription
}

func newPublishing(b *testing.B, line int) publishing {
	g := NewWithT(b)
	w, err := rig.New(b.Context(), rig.Config{Tier: rig.Processes, Line: line, Subject: &inprocess.Subject{}})
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(w.Close)
	w.Seat.Join()
	frames, err := w.Broker.Conn.SubscribeSync(w.Seat.EventSubject())
	g.Expect(err).NotTo(HaveOccurred())
	return publishing{w, g, frames}
}

// store adds prompts that start no turn.
func (p publishing) store(messages int) {
	for range messages {
		status, answer := p.Host.Request(http.MethodPost, p.Host.SessionPath(p.Host.Session())+p.Host.OnLine("/message", "/prompt"),
			map[string]any{"parts": []any{map[string]string{"type": "text", "text": "filler"}}, "noReply": true, "text": "filler", "resume": false})
		p.g.Expect(status).To(Equal(http.StatusOK), "%s", answer)
	}
}

// turn holds the events back until the turn is over, so that the host's own work is not timed.
func (p publishing) turn() time.Duration {
	events := p.Host.Hold(control.StageEvent, "")
	p.Host.Type("go on")
	p.Host.NextTurn().Finish()
	p.Host.AwaitIdle()
	runtime.GC()

	began := time.Now()
	events.Open()
	for {
		frame, err := p.frames.NextMsg(time.Minute)
		p.g.Expect(err).NotTo(HaveOccurred())
		if bytes.Contains(frame.Data, []byte(history.RunFinished)) {
			return time.Since(began)
		}
	}
}
