package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// deserter leaves behind a process with no parent, session, environment or folder of ours.
const deserter = `(cd / && setsid env -i sleep 600 &)`

func run(t *testing.T, terminal bool, script string) (*WithT, *Box, *Process) {
	t.Helper()
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(20 * time.Second)
	box, err := New()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(box.Close()).To(Succeed()) })
	process, err := box.Start(Command{
		Args: []string{"/bin/sh", "-c", script}, Env: []string{"PATH=" + os.Getenv("PATH")}, Dir: box.Dir, Terminal: terminal,
	})
	g.Expect(err).NotTo(HaveOccurred())
	return g, box, process
}

func sleeper(g *WithT, process *Process) int {
	var found Members
	g.Eventually(func() Members {
		found = process.Members().Where(func(m Member) bool { return len(m.Args) > 0 && m.Args[0] == "sleep" })
		return found
	}).Should(HaveLen(1))
	return found[0].PID
}

func TestExitCodeAndOutput(t *testing.T) {
	g, _, process := run(t, false, `echo "out[$HOME]"; echo err >&2; exit 3`)
	g.Expect(process.Code()).To(Equal(3))
	g.Eventually(process.Stdout.String).Should(Equal("out[]\n"))
	g.Eventually(process.Stderr.String).Should(Equal("err\n"))
}

func TestMissingProgram(t *testing.T) {
	g, box, _ := run(t, false, "")
	g.Expect(box.Start(Command{Args: []string{"/no/such"}})).Error().To(MatchError(ContainSubstring("no such file")))
}

func TestTerminal(t *testing.T) {
	g, _, process := run(t, true, `test -t 0 && echo ready && exec sleep 600`)
	g.Eventually(process.Stdout.String).Should(ContainSubstring("ready"))
	g.Expect(process.Type("\x03")).To(Succeed())
	g.Expect(process.Code()).To(Equal(Signalled))
}

func TestCloseLeavesNothing(t *testing.T) {
	g, box, process := run(t, false, `trap "" TERM; mkdir -p a/b; chmod 0 a; `+deserter+`; exec yes`)
	left := sleeper(g, process)
	g.Eventually(process.Stdout.String).Should(ContainSubstring("bytes left out"))
	g.Expect(len(process.Stdout.String())).To(BeNumerically("<", 3*keptOutput))
	process.Signal(syscall.SIGTERM)

	g.Expect(box.Close()).To(Succeed())
	g.Expect(syscall.Kill(left, 0)).To(MatchError(syscall.ESRCH))
	g.Expect(syscall.Kill(process.PID, 0)).To(MatchError(syscall.ESRCH))
	g.Expect(box.Dir).NotTo(BeADirectory())
}

func TestKilledHarnessLeavesNothing(t *testing.T) {
	if os.Getenv("SANDBOX_HARNESS") != "" {
		g, box, process := run(t, false, deserter)
		fmt.Println(box.Dir)
		fmt.Println(sleeper(g, process))
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(20 * time.Second)
	harness := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	harness.Env = append(os.Environ(), "SANDBOX_HARNESS=1")
	printed, _ := harness.Output()
	var (
		dir  string
		left int
	)
	g.Expect(fmt.Sscan(string(printed), &dir, &left)).To(Equal(2))

	g.Eventually(func() error { return syscall.Kill(left, 0) }).Should(MatchError(syscall.ESRCH))
	g.Eventually(dir).ShouldNot(BeADirectory())
}
