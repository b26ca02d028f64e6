//go:build unix

package launch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/seatcheck/seatcheck/connector/internal/settings"
	"github.com/seatcheck/seatcheck/internal/exit"
)

// idle keeps a script running under its own command line.
const idle = "sleep 600 & wait"

// stage is an agent's folder and a shell script in the place of OpenCode.
type stage struct {
	*WithT
	t        *testing.T
	settings *settings.Settings
	stderr   *gbytes.Buffer
	left     chan struct{}
	launcher *Launcher
}

// newStage takes the commands that the script runs as the server and as the TUI.
// Without the latter, the seat is headless.
func newStage(t *testing.T, serve, attach string) *stage {
	t.Helper()
	dir := t.TempDir()
	s := &stage{WithT: NewWithT(t), t: t, stderr: gbytes.NewBuffer(), left: make(chan struct{})}
	s.SetDefaultEventuallyTimeout(20 * time.Second)
	s.settings = &settings.Settings{Mesh: true, Env: os.Environ(), OpenCode: settings.OpenCode{
		Binary: writeScript(t, fmt.Sprintf("case $1 in --version) echo 1.19.5;; serve) %s;; *) %s;; esac", serve, attach)),
		Dir:    dir, Password: "hunter2", Headless: attach == "",
	}}
	s.launcher = New(s.stderr, slog.LevelInfo, func() { close(s.left) }, nil)
	s.Expect(s.launcher.Version(t.Context(), s.settings)).To(Equal("1.19.5\n"))
	return s
}

func writeScript(t *testing.T, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "opencode")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func (s *stage) tryStart() (*Server, error) {
	env := append(os.Environ(), "DIR="+s.settings.OpenCode.Dir, "OPENCODE_SERVER_PASSWORD=hunter2", "COTAL_NAME=ada")
	server, err := s.launcher.Start(s.t.Context(), s.settings, env)
	if err == nil {
		s.t.Cleanup(server.Stop)
	}
	return server, err
}

func (s *stage) start() *Server {
	s.t.Helper()
	server, err := s.tryStart()
	s.Expect(err).NotTo(HaveOccurred())
	return server
}

func (s *stage) path(name string) string { return filepath.Join(s.settings.OpenCode.Dir, name) }

func (s *stage) read(name string) string {
	text, _ := os.ReadFile(s.path(name))
	return string(text)
}

func (s *stage) records() []string {
	records, _ := filepath.Glob(s.path("serve*.pid"))
	return records
}

func recordOf(digit string) string { return "serve." + strings.Repeat(digit, 32) + ".pid" }

func TestRecordLastsAsLongAsItsServer(t *testing.T) {
	s := newStage(t, idle, "")
	server := s.start()
	s.Expect(s.records()).To(HaveLen(1))
	s.Expect(readPID(s.records()[0])).To(BeEquivalentTo(server.pid()))
	s.Expect(s.tryStart()).Error().To(MatchError(ContainSubstring("already running")))

	s.Expect(os.WriteFile(s.path(recordOf("a")), []byte("1"), 0o600)).To(Succeed())
	server.Stop()
	s.Expect(s.records()).To(ConsistOf(s.path(recordOf("a"))))
}

func TestRecordsOfNoServerAreRemoved(t *testing.T) {
	s := newStage(t, idle, "")
	zombie := exec.Command(writeScript(t, "exit"), "serve")
	s.Expect(zombie.Start()).To(Succeed())
	defer func() { _ = zombie.Wait() }()
	s.Eventually((&process.Process{Pid: int32(zombie.Process.Pid)}).Status).Should(ContainElement(process.Zombie))

	for name, text := range map[string]string{
		"serve.pid": strconv.Itoa(zombie.Process.Pid), recordOf("a"): strconv.Itoa(os.Getpid()),
		recordOf("b"): "", recordOf("c"): "-1", recordOf("d"): "2147483647", "serve.notes.pid": "1",
	} {
		s.Expect(os.WriteFile(s.path(name), []byte(text), 0o600)).To(Succeed())
	}
	s.Expect(os.Mkdir(s.path(recordOf("e")), 0o700)).To(Succeed())
	s.Expect(os.MkdirAll(s.path(recordOf("0")+"/kept"), 0o700)).To(Succeed())

	s.Expect(s.tryStart()).Error().To(MatchError(ContainSubstring("a directory with files")))
	s.Expect(s.records()).To(ConsistOf(s.path("serve.notes.pid"), s.path(recordOf("0"))))
}

func TestOneOfManyLaunchersRuns(t *testing.T) {
	s := newStage(t, idle, "")
	var launches sync.WaitGroup
	refusals := make([]error, 6)
	for i := range refusals {
		launches.Go(func() { _, refusals[i] = s.tryStart() })
	}
	launches.Wait()
	s.Expect(strings.Count(errors.Join(refusals...).Error(), "already running")).To(Equal(len(refusals) - 1))
	s.Expect(s.records()).To(HaveLen(1))
}

func TestServerExitIsReportedAndSweptUp(t *testing.T) {
	s := newStage(t, `sleep 600 & echo $! >"$DIR/helper"; echo "$OPENCODE_SERVER_PASSWORD at $COTAL_OPENCODE_SERVER_URL"; exit 7`, "")
	server := s.start()
	s.Eventually(server.Exited()).Should(BeClosed())
	s.Expect(exit.Code(server.Err())).To(Equal(7))
	s.Eventually(s.stderr.Contents).Should(BeEquivalentTo("[password] at " + server.URL() + "\n"))

	helper, err := readPID(s.path("helper"))
	s.Expect(err).NotTo(HaveOccurred())
	s.Eventually(isAlive).WithArguments(&process.Process{Pid: helper}).Should(BeFalse())
}

func TestWrongBinaryOrPortStartsNothing(t *testing.T) {
	s := newStage(t, idle, "")
	taken, err := net.Listen("tcp", loopback+":0")
	s.Expect(err).NotTo(HaveOccurred())
	defer taken.Close()
	s.settings.OpenCode.Port = taken.Addr().(*net.TCPAddr).Port
	s.Expect(s.tryStart()).Error().To(MatchError(ContainSubstring("COTAL_OPENCODE_PORT")))

	s.settings.OpenCode.Binary = "no-such-opencode"
	s.Expect(s.tryStart()).Error().To(MatchError(ContainSubstring("npm install")))
	s.Expect(s.records()).To(BeEmpty())
}

func TestTUIHasTheTerminalAndTheLastWord(t *testing.T) {
	s := newStage(t, idle, `echo "$* $OPENCODE_SERVER_PASSWORD [$COTAL_NAME]" >"$DIR/tui"; cat "$DIR/keys"; exit 5`)
	s.Expect(exec.Command("mkfifo", s.path("keys")).Run()).To(Succeed())
	server := s.start()
	s.Expect(server.Ready("ses_1")).To(Succeed())
	s.launcher.Logger().Info("while it is open")
	s.Expect(os.WriteFile(s.path("keys"), nil, 0)).To(Succeed())

	s.Eventually(s.left).Should(BeClosed())
	server.Stop()
	s.Expect(s.read("tui")).To(Equal("attach " + server.URL() + " --session ses_1 hunter2 []\n"))
	s.Expect(s.read(logName)).To(ContainSubstring("while it is open"))
	s.Expect(s.stderr.Contents()).NotTo(ContainSubstring("while it is open"))
	s.Expect(exit.Code(s.launcher.Outcome(nil))).To(Equal(5))
}

func TestStopWithATUIIsNoFailure(t *testing.T) {
	s := newStage(t, idle, "exec sleep 600")
	server := s.start()
	s.Expect(server.Ready("ses_1")).To(Succeed())
	server.Stop()
	s.Expect(s.launcher.tui.child.exited).To(BeClosed())
	s.Expect(s.launcher.Outcome(nil)).To(Succeed())
}

func TestProbeThatFailsOrHangs(t *testing.T) {
	g := NewWithT(t)
	_, err := probeVersion(t.Context(), writeScript(t, "echo broken install >&2; exit 9"), os.Environ())
	g.Expect(err).To(MatchError(ContainSubstring("broken install")))
	g.Expect(exit.Code(err)).To(Equal(exit.Failed))

	hangs := writeScript(t, idle)
	g.Expect(capture(t.Context(), time.Millisecond, hangs, os.Environ())).Error().To(MatchError(ContainSubstring("did not finish")))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(probeVersion(cancelled, hangs, os.Environ())).Error().To(MatchError(context.Canceled))
}
