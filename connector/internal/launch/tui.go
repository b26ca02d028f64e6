package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
	"github.com/seatcheck/seatcheck/internal/exit"
)

// tui is OpenCode's own terminal interface, in the foreground.
type tui struct {
	binary, url  string
	line         int
	env          []string
	console      *console
	log          string
	serverExited <-chan struct{}
	left         func()
	warden       *warden

	mu    sync.Mutex
	child *child
	// closed is set by a stop. dismissed tells that the stop found the TUI and its server running.
	closed, dismissed bool
}

// tuiEnvironment keeps the password and the database, and drops what would make
// the TUI load a seat of its own.
func tuiEnvironment(serverEnv []string) []string {
	return slices.DeleteFunc(slices.Clone(serverEnv), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "COTAL_") || name == "OPENCODE_CONFIG_CONTENT" ||
			name == bridge.AddressVariable || name == bridge.TokenVariable
	})
}

func (t *tui) open(session string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed || t.child != nil {
		return nil
	}
	attach := "attach"
	if t.line == 2 {
		attach = "--server"
	}
	command := exec.Command(t.binary, attach, t.url, "--session", session)
	command.Env = t.env
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr

	restoreLog, err := t.console.divert(t.log)
	if err != nil {
		return err
	}
	restoreTerminal := saveTerminal()
	if err := command.Start(); err != nil {
		restoreLog()
		return fmt.Errorf("cannot start OpenCode's TUI: %w", err)
	}
	t.warden.watch(command.Process.Pid)
	running := watch(command, func() {
		restoreTerminal()
		restoreLog()
	})
	t.child = running
	go func() {
		select {
		case <-t.serverExited:
			running.stop()
		case <-running.exited:
			t.left()
		}
	}()
	return nil
}

// saveTerminal guards against a TUI that is killed while the terminal is raw.
func saveTerminal() (restore func()) {
	terminal := int(os.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return func() {}
	}
	return func() { _ = term.Restore(terminal, state) }
}

// close starts to end the TUI, so that its grace and the server's run together.
func (t *tui) close() (wait func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var stopping sync.WaitGroup
	if t.child != nil && !t.closed {
		t.dismissed = !isClosed(t.child.exited) && !isClosed(t.serverExited)
		stopping.Go(t.child.stop)
	}
	t.closed = true
	return stopping.Wait
}

func (t *tui) outcome(seatErr error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.child == nil {
		return seatErr
	}
	if seatErr != nil {
		seatErr = fmt.Errorf("%w (the log is in %s)", seatErr, t.log)
	}
	if t.dismissed {
		return seatErr
	}
	tuiErr := t.child.failure("OpenCode's TUI")
	if err := errors.Join(seatErr, tuiErr); err != nil {
		return exit.With(exit.Code(tuiErr), err)
	}
	return nil
}
