package realopencode

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Username is the Basic auth user of a started server.
const Username = "opencode"

// stopGrace is how long a server has between SIGTERM and SIGKILL.
const stopGrace = 5 * time.Second

// Options say where and how a server runs.
type Options struct {
	Home   string   // a scratch HOME
	Dir    string   // the working directory, which is the default project
	Config []byte   // becomes OPENCODE_CONFIG_CONTENT; see [Config]
	Env    []string // laid over [Environment]
}

// Server is a running `opencode serve`.
type Server struct {
	URL      string
	Password string
	PID      int

	stop func()
}

// Serve starts the binary's server on a free loopback port and returns once it
// listens. The server ends with ctx or with [Server.Stop].
func (b Binary) Serve(ctx context.Context, options Options) (*Server, error) {
	// Another process can take a free port while the server starts.
	for range 2 {
		if server, err := b.serve(ctx, options); err == nil || !strings.Contains(err.Error(), "ServeError") {
			return server, err
		}
	}
	return b.serve(ctx, options)
}

func (b Binary) serve(ctx context.Context, options Options) (*Server, error) {
	// 1.x takes "--port 0" to mean 4096 if that is free, and a user's own
	// OpenCode may be about to want that port.
	port, err := freePort(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	password := rand.Text()
	cmd := exec.CommandContext(ctx, b.Path, "serve", "--hostname", "127.0.0.1", "--port", port)
	cmd.Dir = options.Dir
	cmd.Env = append(Environment(options.Home), "OPENCODE_SERVER_PASSWORD="+password, "OPENCODE_CONFIG_CONTENT="+string(options.Config))
	cmd.Env = append(cmd.Env, options.Env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	var stderr bytes.Buffer
	cmd.Stderr = &stderr

	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	stop := sync.OnceFunc(func() {
		cancel()
		_ = cmd.Wait() // it ends by our signal, so its status says nothing
	})

	url, err := awaitListening(stdout)
	if err == nil && b.Line == 2 {
		err = awaitReady(ctx, url, password)
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("%s serve: %w\n%s", b.Path, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return &Server{URL: url, Password: password, PID: cmd.Process.Pid, stop: stop}, nil
}

// Stop ends the server and waits until it is gone.
func (s *Server) Stop() { s.stop() }

func awaitListening(stdout io.Reader) (string, error) {
	lines := bufio.NewScanner(stdout)
	for lines.Scan() {
		if _, url, found := strings.Cut(lines.Text(), "server listening on "); found {
			go io.Copy(io.Discard, stdout) //nolint:errcheck // only keeps the pipe from filling
			return url, nil
		}
	}
	return "", errors.New("it ended before it listened")
}

// awaitReady waits out the moment in which 2.x listens and answers only 503.
func awaitReady(ctx context.Context, url, password string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/api/info", nil)
	if err != nil {
		return err
	}
	request.SetBasicAuth(Username, password)
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return struct{}{}, backoff.Permanent(err)
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusServiceUnavailable {
			err = errors.New("it is still starting")
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(5*time.Millisecond)))
	return err
}

func freePort(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
