package connector_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatcheck/seatcheck/connector"
	"github.com/seatcheck/seatcheck/internal/pipenet"
)

// bare is an OpenCode that answers every request alike, and loads no plugin.
type bare struct {
	version string
	status  int
	network pipenet.Network
	server  http.Server
	exited  chan struct{}
	running bool
}

func (b *bare) Version(context.Context, *connector.Settings) (string, error) { return b.version, nil }

func (b *bare) Start(context.Context, *connector.Settings, []string) (connector.Server, error) {
	listener, err := b.network.Listen("tcp", "127.0.0.1:4096")
	if err != nil {
		return nil, err
	}
	b.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(b.status) })
	b.running = true
	go b.server.Serve(listener) //nolint:errcheck // It ends with Stop.
	return b, nil
}

func (b *bare) URL() string             { return "http://127.0.0.1:4096" }
func (b *bare) Ready(string) error      { return nil }
func (b *bare) Exited() <-chan struct{} { return b.exited }
func (b *bare) Err() error              { return errors.New("exit status 3") }

func (b *bare) Stop() {
	b.running = false
	b.server.Close()
}

// The bubble also fails a boot that leaves a goroutine behind.
func TestABootThatFailsSaysWhyAndLeavesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		version     string
		status      int
		stop, crash bool
		want        string
	}{
		"unsupported version": {version: "1.15.0", want: "1.15.0"},
		"plugin not loaded":   {version: "1.19.5", status: http.StatusOK, want: "without the seat's plugin"},
		"request refused":     {version: "1.19.5", status: http.StatusBadRequest, want: "400"},
		"never ready":         {version: "opencode v2.2.5", status: http.StatusServiceUnavailable, want: "two minutes"},
		"server exits":        {version: "opencode v2.2.5", status: http.StatusServiceUnavailable, crash: true, want: "exit status 3"},
		"stopped":             {version: "opencode v2.2.5", status: http.StatusServiceUnavailable, stop: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				opencode := &bare{version: c.version, status: c.status, exited: make(chan struct{})}
				ctx, stop := context.WithCancel(t.Context())
				defer stop()
				if c.stop {
					time.AfterFunc(time.Second, stop)
				}
				if c.crash {
					time.AfterFunc(time.Second, func() { close(opencode.exited) })
				}
				err := connector.Spawn(ctx, connector.Options{
					Env:      []string{"COTAL_NAME=ada", "COTAL_EVENTS=0", "COTAL_OPENCODE_HOME=" + t.TempDir()},
					OpenCode: opencode, Dial: opencode.network.Dial, Listen: opencode.network.Listen,
				})
				if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
					t.Errorf("got the error %v, want one with %q", err, c.want)
				}
				if opencode.running {
					t.Error("the server was left running")
				}
			})
		})
	}
}
