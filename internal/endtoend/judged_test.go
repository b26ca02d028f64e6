package endtoend_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/testtools"
)

// An outcome is what came of one seatcheck command.
type outcome struct {
	code   int
	output string
	Rules  []struct{ Rule, V1, V2 string }

	Scenarios []struct {
		Name, Status, Reason string
		MS                   float64
	}
}

func (o outcome) status(scenario string) string {
	for _, s := range o.Scenarios {
		if s.Name == scenario {
			return s.Status
		}
	}
	return "absent"
}

// needProcesses skips a test that the process tier cannot run here.
func needProcesses(t *testing.T) {
	t.Helper()
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("the process tier takes real time, and needs Linux or macOS")
	}
	testtools.Bun(t)
	if _, err := os.Stat(filepath.Join(testtools.Root(t), "node_modules")); err != nil && os.Getenv("CI") == "" {
		t.Skip("the second connector needs its packages; `make test` installs them")
	}
}

// seatcheck prepares a command with seat on its PATH and a temporary folder of its own, which it must leave empty.
func seatcheck(tb testing.TB, args ...string) (command *exec.Cmd, scratch string) {
	tb.Helper()
	// The test's own temporary folder has too long a name for the Unix sockets of a seat.
	scratch, err := os.MkdirTemp("", "tier")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			tb.Errorf("the run left files behind: %v", left)
		}
		_ = os.RemoveAll(scratch)
	})
	path := filepath.Dir(testtools.Build(tb, "seat")) + string(os.PathListSeparator) + os.Getenv("PATH")
	command = exec.CommandContext(tb.Context(), testtools.Build(tb, "seatcheck"), args...)
	command.Dir, command.Env = testtools.Root(tb), append(os.Environ(), "TMPDIR="+scratch, "PATH="+path)
	return command, scratch
}

// judged runs or replays in a child process, as a broker in real time cannot share a process with one in virtual time.
func judged(tb testing.TB, args ...string) (o outcome) {
	tb.Helper()
	report := filepath.Join(tb.TempDir(), "report.json")
	command, _ := seatcheck(tb, append(args, "--json", report)...)
	output, _ := command.CombinedOutput()
	o.code, o.output = command.ProcessState.ExitCode(), string(output)
	written, err := os.ReadFile(report)
	NewWithT(tb).Expect(errors.Join(err, json.Unmarshal(written, &o))).To(Succeed(), o.output)
	return o
}

func passes(tb testing.TB, args ...string) outcome {
	tb.Helper()
	o := judged(tb, args...)
	if o.code != 0 {
		tb.Fatalf("exit code %d\n%s", o.code, o.output)
	}
	return o
}

// expectedToFail runs a connector whose artifacts are of no use to anyone.
func expectedToFail(t *testing.T, connector string, patterns ...string) outcome {
	t.Helper()
	return judged(t, append([]string{"run", "--connector", connector, "--artifacts", t.TempDir()}, patterns...)...)
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// sideBySide runs subtests that mostly wait all at once, however few cores there are.
func sideBySide(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}
