package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/bunhost"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/exit"
)

// shutdownLimit is how long 2.x waits for its plugins' cleanups.
const shutdownLimit = 10 * time.Second

// server is the fake and its plugins, which stand for one process of real OpenCode.
type server struct {
	*fakeopencode.Server
	plugins *bunhost.Host
}

// start completes options from the settings and starts the fake.
func (s *settings) start(options fakeopencode.Options, interrupted func()) (_ *server, err error) {
	started := make(chan *fakeopencode.Server, 1)
	plugins := &bunhost.Host{Bun: s.Bun, Stdout: cmp.Or(s.pluginOutput, os.Stdout), Stderr: os.Stderr, Interrupted: interrupted}
	plugins.Exited = func(state *os.ProcessState) {
		(<-started).Close() // Its commands would outlive it.
		exitLike(state)
	}
	if !s.pure {
		options.Discover = plugins.Discover
	}
	options.Version, options.ConfigFiles, options.Log = s.Version, true, os.Stderr
	if s.Script != "" {
		if options.Script, err = script.Read(s.Script); err != nil {
			return nil, exit.Usage(err)
		}
	}
	if options.Store, err = openStore(os.Getenv("OPENCODE_DB")); err != nil {
		return nil, exit.Usage(err)
	}
	if options.Directory, err = os.Getwd(); err != nil {
		return nil, exit.Usage(err)
	}
	fake, err := fakeopencode.Start(options)
	if err != nil {
		return nil, exit.Usage(err)
	}
	started <- fake
	return &server{fake, plugins}, nil
}

// connect is a client of the server at url or, with no url, of a private server that close ends.
func (s *settings) connect(url string) (c *client, closeServer func(), err error) {
	c = &client{url: url, line: s.line}
	c.user, c.password = s.credentials()
	if url != "" {
		return c, func() {}, nil
	}
	if c.password == "" {
		c.password = newPassword()
	}
	private, err := s.start(fakeopencode.Options{Env: append(os.Environ(), "OPENCODE_SERVER_PASSWORD="+c.password)}, nil)
	if err != nil {
		return nil, nil, err
	}
	c.url = private.URL()
	return c, func() {
		_ = private.stop(private.Dispose) // the command's own outcome counts
	}, nil
}

// stop ends the server and its plugins, after a limited wait for their cleanups.
func (s *server) stop(cleanUp func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownLimit)
	defer cancel()
	defer s.kill()
	if err := cleanUp(ctx); err != nil {
		return fmt.Errorf("shutdown did not finish within %v; exiting", shutdownLimit)
	}
	return nil
}

// kill ends the server, its commands and Bun, with no cleanup.
func (s *server) kill() {
	s.Close()
	s.plugins.Close()
}

func newPassword() string {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // it never fails
	return base64.RawURLEncoding.EncodeToString(secret)
}

// exitLike ends this process as Bun's ended: in real OpenCode they are one.
func exitLike(state *os.ProcessState) {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		dieOf(status.Signal())
	}
	os.Exit(state.ExitCode())
}

// dieOf ends this process by a signal, or else with the code that a shell shows for it.
func dieOf(cause syscall.Signal) {
	self, err := os.FindProcess(os.Getpid())
	if err == nil && (cause == syscall.SIGINT || cause == syscall.SIGTERM || cause == syscall.SIGHUP || cause == syscall.SIGKILL) {
		signal.Reset(cause)
		if self.Signal(cause) == nil {
			time.Sleep(time.Second) // delivery is not instant, and never comes if the parent had the signal ignored
		}
	}
	os.Exit(128 + int(cause))
}
