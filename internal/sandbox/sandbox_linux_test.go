package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

// deserter leaves behind a process with no parent, session, environment or folder of ours.
const deserter = `(cd / && setsid env -i sleep 600 &)`

func run(t *testing.T, command Command, script string) (*WithT, *Process, *gbytes.Buffer) {
	t.Helper()
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(20 * time.Second)
	output := gbytes.NewBuffer()
	command.Args, command.Env = []string{"/bin/sh", "-c", script}, []string{"PATH=" + os.Getenv("PATH")}
	command.Stdout, command.Stderr = output, output
	process, err := Start(command)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(process.Kill)
	return g, process, output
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
	g, process, output := run(t, Command{}, `echo "out[$HOME]"; echo err >&2; exit 3`)
	g.Expect(process.Code()).To(Equal(3))
	g.Eventually(output.Contents).Should(And(ContainSubstring("out[]\n"), ContainSubstring("err\n")))
}

func TestMissingProgram(t *testing.T) {
	NewWithT(t).Expect(Start(Command{Args: []string{"/no/such"}})).Error().To(MatchError(ContainSubstring("no such file")))
}

func TestTerminal(t *testing.T) {
	g, process, output := run(t, Command{Terminal: true}, `test -t 0 && echo ready && exec sleep 600`)
	g.Eventually(output).Should(gbytes.Say("ready"))
	g.Expect(process.Type("\x03")).To(Succeed())
	g.Expect(process.Code()).To(Equal(Signalled))
}

func TestKillLeavesNoProcess(t *testing.T) {
	scratch := t.TempDir()
	g, process, _ := run(t, Command{Scratch: scratch}, `trap "" TERM; `+deserter+`; exec yes`)
	left := sleeper(g, process)

	process.Kill()
	g.Expect(syscall.Kill(left, 0)).To(MatchError(syscall.ESRCH))
	g.Expect(syscall.Kill(process.PID, 0)).To(MatchError(syscall.ESRCH))
	g.Expect(scratch).To(BeADirectory())
}

func TestKeeperOutlivesSIGTERM(t *testing.T) {
	g, process, _ := run(t, Command{}, deserter)
	left := sleeper(g, process)

	g.Expect(process.keeper.Process.Signal(syscall.SIGTERM)).To(Succeed())
	process.Kill()
	g.Expect(syscall.Kill(left, 0)).To(MatchError(syscall.ESRCH))
}

func TestRemoveTakesReadOnlyFolders(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("no folder is read-only to root")
	}
	scratch := t.TempDir()
	g, process, _ := run(t, Command{Dir: scratch}, `mkdir -p a/b && : >a/b/c && chmod 500 a/b && chmod 0 a`)
	g.Expect(process.Code()).To(BeZero())

	g.Expect(Remove(scratch)).To(Succeed())
	g.Expect(scratch).NotTo(BeADirectory())
}

func TestKilledHarnessLeavesNothing(t *testing.T) {
	if scratch := os.Getenv("SANDBOX_SCRATCH"); scratch != "" {
		g, process, _ := run(t, Command{Scratch: scratch}, deserter)
		fmt.Println(sleeper(g, process))
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(20 * time.Second)
	scratch := t.TempDir()
	harness := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	harness.Env = append(os.Environ(), "SANDBOX_SCRATCH="+scratch)
	printed, _ := harness.Output()
	var left int
	g.Expect(fmt.Sscan(string(printed), &left)).To(Equal(1))

	g.Eventually(func() error { return syscall.Kill(left, 0) }).Should(MatchError(syscall.ESRCH))
	g.Eventually(scratch).ShouldNot(BeADirectory())
}
