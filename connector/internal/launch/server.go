package launch

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

const (
	loopback = "127.0.0.1"
	// outputPatience bounds the wait for the last output, as a process that left
	// the server's group can keep the pipe open.
	outputPatience = time.Second
)

// Server is a running `opencode serve`.
type Server struct {
	*child
	binary, url string
	// tui is nil for a headless seat.
	tui *tui
	// mark is empty for a server that runs no agent.
	mark   string
	warden *warden
}

// startServer starts the server and, if record is not empty, keeps its pid there while it runs.
func startServer(s settings.OpenCode, env []string, record string, output io.Writer) (*Server, error) {
	binary, err := findBinary(s.Binary)
	if err != nil {
		return nil, err
	}
	port, err := reservePort(s.Port)
	if err != nil {
		return nil, err
	}
	url := "http://" + net.JoinHostPort(loopback, port)

	printed, printing, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer printing.Close()
	command := exec.Command(binary, "serve", "--hostname", loopback, "--port", port)
	command.Env = append(slices.Clip(env), "COTAL_OPENCODE_SERVER_URL="+url)
	command.Stdout, command.Stderr = printing, printing
	detach(command)
	if record == "" {
		err = command.Start()
	} else {
		err = startRecorded(command, record)
	}
	if err != nil {
		_ = printed.Close()
		return nil, fmt.Errorf("cannot start OpenCode's server: %w", err)
	}

	copied := make(chan struct{})
	go func() {
		defer close(copied)
		copyLines(output, printed, s.Password)
	}()
	return &Server{binary: binary, url: url, child: watch(command, func() {
		sweep(command)
		if record != "" {
			_ = os.Remove(record) // The next launch may have removed it already.
		}
		select {
		case <-copied:
		case <-time.After(outputPatience):
		}
		_ = printed.Close()
	})}, nil
}

// reservePort picks a free port for 0. It refuses a port that is taken, where
// the seat would hand its password to whoever listens.
func reservePort(wanted int) (string, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(wanted)))
	if err != nil {
		return "", fmt.Errorf("the server cannot have its port; change or leave out --port and COTAL_OPENCODE_PORT: %w", err)
	}
	defer listener.Close()
	if wanted == 0 {
		if err := holdPort(listener); err != nil {
			return "", err
		}
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

// URL is where the server will listen.
func (s *Server) URL() string { return s.url }

// Ready opens the TUI on the session, unless the seat is headless.
func (s *Server) Ready(session string) error {
	if s.tui == nil {
		return nil
	}
	return s.tui.open(session)
}

// Exited is closed once the server has ended and its record is gone.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// Err says how the server ended, once it has. It is nil for exit code 0.
func (s *Server) Err() error { return s.failure("OpenCode's server") }

// Stop ends the TUI, the server and the agent's commands, and waits for all.
func (s *Server) Stop() {
	defer s.warden.dismiss()
	if s.tui != nil {
		defer s.tui.close()()
	}
	if s.mark == "" {
		s.stop()
		return
	}
	// A command without the mark is known only as a descendant, so only while the server lives.
	targets := []string{s.mark}
	if !isClosed(s.exited) {
		targets = append(targets, strconv.Itoa(s.pid()))
	}
	leftovers := findLeftovers(targets...)
	s.stop()
	end(leftovers)
	EndLeftovers(s.mark) // those that were started meanwhile
}
