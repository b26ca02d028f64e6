package endtoend_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/seatcheck/seatcheck/internal/testtools"
)

// TestProcessTier judges our connector as any other is judged, through its connector file.
func TestProcessTier(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("the process tier takes a minute, and needs Linux or macOS")
	}
	testtools.Bun(t)
	t.Setenv("PATH", filepath.Dir(testtools.Build(t, "seat"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	run(t, testtools.Build(t, "seatcheck"), "--tier", "process", "--connector", "fixtures/connectors/seat.yaml")
}

// run plays scenarios in a child process, as a broker in real time cannot share
// a process with one in virtual time. The run must pass and leave no file behind.
func run(tb testing.TB, seatcheck string, args ...string) {
	tb.Helper()
	// The test's own temporary folder has too long a name for the Unix sockets of a seat.
	scratch, err := os.MkdirTemp("", "tier")
	if err != nil {
		tb.Fatal(err)
	}
	defer os.RemoveAll(scratch)

	command := exec.CommandContext(tb.Context(), seatcheck, append([]string{"run"}, args...)...)
	command.Dir, command.Env = testtools.Root(tb), append(os.Environ(), "TMPDIR="+scratch)
	if output, err := command.CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		tb.Errorf("the run left files behind: %v", left)
	}
}
