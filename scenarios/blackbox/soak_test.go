package blackbox_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/seatcheck/seatcheck/internal/testtools"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/blackbox"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/invariant"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

const (
	soakWaves    = 200
	soakWaveSize = 50
	// soakBacklog is how many messages may be unacked before the sender waits.
	soakBacklog = 500
	soakAckWait = 3 * time.Second
	// soakGrowth is how much a seat may grow, in MB, from the first half of the soak to its end.
	soakGrowth = 3.0
)

// BenchmarkSoak sends 10,000 DMs and role requests to three real seats on the fake,
// while links are cut, seats are killed and the broker restarts. The invariants
// find any message that is lost or acked early, and any request that runs twice without
// cause. A fourth holder is busy with typed turns that outlast the ack wait. The first
// seat is never killed, so that its memory can be watched.
func BenchmarkSoak(b *testing.B) {
	testtools.Bun(b)
	seat := testtools.Build(b, "seat")
	runner, err := blackbox.ProcessTier(&blackbox.Connector{
		Name: "seat", Command: []string{seat, "spawn"}, Lines: []int{1, 2}, ShortAckWait: true,
		Profiles: []string{"events"}, Extras: []scenarios.Rule{"events.runs", "batch.idle-holder"},
	})
	if err != nil {
		b.Fatal(err)
	}
	runner.AckWait, runner.Artifacts = soakAckWait, filepath.Join(testtools.Root(b), "seatcheck-artifacts")
	for b.Loop() {
		s := &soak{executable: seat}
		result := runner.Run(b.Context(), scenarios.Scenario{Name: "soak", Line: 1, Broker: rig.BrokerSpec{Durable: true}, Run: s.run})
		if result.Status != scenarios.Passed {
			b.Fatalf("%s\nresident MB: %.1f\ntimeline: %s", result.Reason, s.resident, result.Timeline)
		}
		h := result.History
		halfway, end := slices.Max(s.resident[:len(s.resident)/2]), slices.Max(s.resident)
		if end > halfway+soakGrowth {
			b.Errorf("the seat's resident memory keeps growing: %.1f MB", s.resident)
		}
		b.ReportMetric(float64(len(h.Messages)), "messages")
		b.ReportMetric(float64(len(h.Unacked())), "lost")
		b.ReportMetric(float64(len(h.Where(func(e history.Entry) bool { return e.Kind == history.Delivered && e.Delivery > 1 }))), "redeliveries")
		b.ReportMetric(float64(len(h.Of(history.LinkCut, history.SeatCrashed, history.BrokerDown))), "faults")
		if !slices.ContainsFunc(result.Invariants, func(j invariant.Judgement) bool { return j.Invariant == "role-once" && j.Verdict == invariant.Holds }) {
			b.Error("role-once was not judged")
		}
		b.ReportMetric(halfway, "halfway-MB")
		b.ReportMetric(end, "end-MB")
	}
}

type soak struct {
	executable string
	resident   []float64
}

func (s *soak) run(g Gomega, w *scenarios.World) {
	w.AddSeat(rig.SeatSpec{Role: rig.DefaultRole, Line: 2}).Join()
	w.AddSeat(rig.SeatSpec{Role: rig.DefaultRole, Line: 1}).Join()
	seats := w.Seats()
	for _, seat := range seats {
		seat.Host.FinishTurns()
	}
	busy := w.AddSeat(rig.SeatSpec{Role: rig.DefaultRole, Line: 2})
	busy.Join()
	var busySince time.Time
	keepBusy := func() {
		if time.Since(busySince) < 2*soakAckWait {
			return
		}
		for _, turn := range busy.Host.Turns() {
			turn.Finish()
		}
		busy.Host.Type("take your time")
		busySince = time.Now()
	}
	for wave := range soakWaves {
		keepBusy()
		for i := range soakWaveSize / 2 {
			w.Peer.Send(rig.Letter{Kind: history.DM, To: seats[i%len(seats)].Name, Text: "a word"})
			w.Peer.AskRole(rig.DefaultRole, "a request")
		}
		// A fault comes straight after a wave, while its turns run.
		if wave%8 == 7 {
			disturb(w, wave/8)
			s.measure(g, w.Seat)
		}
		drainTo(w, soakBacklog)
	}
	busy.Host.FinishTurns()
	drainTo(w, 0)
	s.measure(g, w.Seat)
}

func disturb(w *scenarios.World, n int) {
	seats := w.Seats()[:3]
	switch round := n / 3; n % 3 {
	case 0:
		link := seats[round%len(seats)].Link
		link.Cut()
		w.Pass(time.Duration(round%3) * soakAckWait * 2 / 3) // not at all, less than an ack wait, or more
		link.Mend()
	case 1:
		victim := seats[1+round%2]
		victim.Crash()
		victim.Join()
	case 2:
		w.StopBroker()
		w.RestartBroker()
	}
}

// drainTo polls, since looking through so long a history at each new entry would starve the seats.
func drainTo(w *scenarios.World, backlog int) {
	for deadline := time.Now().Add(w.Patience); ; {
		w.Pass(50 * time.Millisecond)
		unacked := w.History().Unacked()
		if len(unacked) <= backlog {
			return
		}
		if time.Now().After(deadline) {
			rig.Fail("%d messages are still unacked, %s first", len(unacked), unacked[0])
		}
	}
}

func (s *soak) measure(g Gomega, seat *rig.Seat) {
	for _, member := range seat.Real().Members() {
		if len(member.Args) > 0 && member.Args[0] == s.executable {
			memory, err := (&process.Process{Pid: int32(member.PID)}).MemoryInfo()
			g.Expect(err).NotTo(HaveOccurred())
			s.resident = append(s.resident, float64(memory.RSS)/1e6)
			return
		}
	}
	rig.Fail("The first seat has ended:\n%s", seat.Output())
}
