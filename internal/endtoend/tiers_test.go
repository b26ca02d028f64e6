package endtoend_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// TestProcessTier judges our connector as any other is judged, through its connector file.
func TestProcessTier(t *testing.T) {
	needProcesses(t)
	for _, rule := range passes(t, "run", "--connector", "fixtures/connectors/seat.yaml").Rules {
		NewWithT(t).Expect([]string{rule.V1, rule.V2}).NotTo(ContainElement("skipped"), "seat.yaml must claim %s", rule.Rule)
	}
}

func TestAKilledRunLeavesNothingWhileItsSeatIsDown(t *testing.T) {
	needProcesses(t)
	g := NewWithT(t)
	command, scratch := seatcheck(t, "replay", "--tier", "process", writeFile(t, "down.yaml", "version: 1\nline: 2\nseat: [not-started]\nmoves:\n  - pass: 1h\n"))
	g.Expect(command.Start()).To(Succeed())
	// The probe's seat has a bin folder, and the race's, which never starts, has none.
	var idle time.Time
	g.Eventually(func() time.Duration {
		seats, _ := filepath.Glob(filepath.Join(scratch, "*", "seat1"))
		if started, _ := filepath.Glob(filepath.Join(scratch, "*", "seat1", "bin")); len(seats) == 0 || len(started) > 0 || idle.IsZero() {
			idle = time.Now()
		}
		return time.Since(idle)
	}, time.Minute).Should(BeNumerically(">", 200*time.Millisecond))
	g.Expect(command.Process.Kill()).To(Succeed())
	g.Expect(command.Wait()).NotTo(Succeed())
	g.Eventually(os.ReadDir, time.Minute).WithArguments(scratch).Should(BeEmpty())
}
