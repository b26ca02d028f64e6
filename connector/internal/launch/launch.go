// Package launch runs OpenCode's processes for a seat: the version probe, the
// server with its pid record, and the TUI.
package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

// Launcher starts the processes of one seat.
type Launcher struct {
	console *console
	logger  *slog.Logger
	// stopSeat is called when the user leaves the TUI.
	stopSeat func()
	sweeper  []string

	line int
	tui  *tui
}

// New returns a launcher that reports on stderr, except while a TUI has the terminal.
// The sweeper, if there is one, is a command that runs [EndLeftovers] on its further arguments.
func New(stderr io.Writer, level slog.Level, stopSeat func(), sweeper []string) *Launcher {
	out := &console{stderr: stderr}
	logger := slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level}))
	return &Launcher{console: out, logger: logger, stopSeat: stopSeat, sweeper: sweeper}
}

// Stderr is where the seat may write without scribbling on the TUI.
func (l *Launcher) Stderr() io.Writer { return l.console }

// Logger writes to [Launcher.Stderr].
func (l *Launcher) Logger() *slog.Logger { return l.logger }

// Version returns what OpenCode prints for --version.
func (l *Launcher) Version(ctx context.Context, s *settings.Settings) (string, error) {
	version, err := probeVersion(ctx, s.OpenCode.Binary, s.Env)
	l.line, _ = settings.LineOf(version) // The caller refuses a version that has no line.
	return version, err
}

// Start runs OpenCode's server with env, unless the agent has one already. The
// server outlives ctx: only [Server.Stop] ends it.
func (l *Launcher) Start(ctx context.Context, s *settings.Settings, env []string) (*Server, error) {
	dir := s.OpenCode.Dir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the agent's folder; choose another with --home or COTAL_OPENCODE_HOME: %w", err)
	}
	var record string
	if s.Mesh {
		unlock, err := claim(ctx, dir)
		if err != nil {
			return nil, fmt.Errorf("agent %q: %w", s.Identity.Name, err)
		}
		defer unlock()
		record = filepath.Join(dir, "serve."+settings.NewID()+".pid")
	}
	if err := bridge.Install(dir); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	warden, err := postWarden(l.sweeper)
	if err != nil {
		return nil, err
	}
	mark := settings.NewID()
	warden.watch(mark)
	server, err := startServer(s.OpenCode, append(settings.Without(env, markVariable), markVariable+"="+mark), record, l.console)
	if err != nil {
		warden.dismiss()
		return nil, err
	}
	server.mark, server.warden = mark, warden
	l.logger.Debug("started OpenCode's server", "pid", server.pid(), "url", server.url)
	if !s.OpenCode.Headless {
		l.tui = &tui{
			binary: server.binary, line: l.line, url: server.url, env: tuiEnvironment(env),
			console: l.console, log: filepath.Join(dir, logName), serverExited: server.Exited(), left: l.stopSeat, warden: warden,
		}
		server.tui = l.tui
	}
	return server, nil
}

// Outcome is what the command exits with, given what the seat returned. The
// TUI's exit code is the command's, unless it was the seat that chose to end.
func (l *Launcher) Outcome(seatErr error) error {
	if l.tui == nil {
		return seatErr
	}
	return l.tui.outcome(seatErr)
}

// findBinary resolves the executable, so that every child of a launch runs the same one.
func findBinary(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("cannot run OpenCode as %q: %w; install it (npm install -g opencode-ai), "+
			"or name its executable with --opencode or COTAL_OPENCODE_BIN", name, errors.Unwrap(err))
	}
	return filepath.Abs(path)
}
