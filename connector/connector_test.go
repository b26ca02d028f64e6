package connector_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/seatcheck/seatcheck/connector"
	"github.com/seatcheck/seatcheck/connector/internal/bridge"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
	"github.com/seatcheck/seatcheck/internal/pipenet"
	"github.com/seatcheck/seatcheck/internal/testbroker"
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
	b.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(b.status)
		fmt.Fprint(w, `{"id":"ses_1"}`)
	})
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

// withPlugin is a bare OpenCode that loads the bridge, and notes the session that its TUI is opened on.
type withPlugin struct {
	bare
	opened chan string
}

func (p *withPlugin) Start(ctx context.Context, s *connector.Settings, env []string) (connector.Server, error) {
	address, _ := settings.Lookup(env, bridge.AddressVariable)
	token, _ := settings.Lookup(env, bridge.TokenVariable)
	go func() {
		if conn, err := p.network.Dial(ctx, "tcp", address); err == nil {
			fmt.Fprintln(conn, token+"\n"+`{"jsonrpc":"2.0","id":1,"method":"load","params":{"instance":1}}`)
			_, _ = bufio.NewReader(conn).ReadString('\n')
			fmt.Fprintln(conn, `{"jsonrpc":"2.0","method":"ready","params":{"instance":1}}`)
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	_, err := p.bare.Start(ctx, s, env)
	return p, err
}

func (p *withPlugin) Ready(session string) error {
	p.opened <- session
	return nil
}

func TestTheTUIDoesNotCoverWhatKeepsTheSeatFromJoining(t *testing.T) {
	for _, then := range []string{"joined", "refused", "stopped"} {
		t.Run(then, func(t *testing.T) {
			testbroker.Run(t, func(t *testing.T, broker *testbroker.Broker) {
				g, terminal, ended := NewWithT(t), gbytes.NewBuffer(), make(chan error)
				opencode := &withPlugin{bare: bare{version: "1.19.5", status: http.StatusOK}, opened: make(chan string, 1)}
				ctx, stop := context.WithCancel(t.Context())
				defer stop()
				broker.Cut()
				go func() {
					ended <- connector.Spawn(ctx, connector.Options{
						Env:      []string{"COTAL_NAME=ada", "COTAL_EVENTS=0", "COTAL_OPENCODE_HOME=" + t.TempDir(), "COTAL_SERVERS=" + testbroker.URL},
						OpenCode: opencode, Listen: opencode.network.Listen, Stderr: terminal,
						Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
							if strings.HasSuffix(testbroker.URL, address) {
								return broker.Dial(ctx, network, address)
							}
							return opencode.network.Dial(ctx, network, address)
						},
					})
				}()
				time.Sleep(5 * time.Minute)
				g.Expect(terminal).To(gbytes.Say("cannot reach the broker"))
				g.Expect(opencode.opened).To(BeEmpty())

				switch then {
				case "joined":
					broker.Mend()
					g.Expect(<-opencode.opened).To(Equal("ses_1"))
					stop()
					g.Expect(<-ended).To(Succeed())
				case "refused":
					broker.Restart(func(options *server.Options) { options.Authorization = "token" })
					broker.Mend()
					g.Expect(<-ended).To(MatchError(ContainSubstring("refused the login")))
				case "stopped":
					stop()
					g.Expect(<-ended).To(Succeed())
				}
				g.Expect(opencode.opened).To(BeEmpty())
				g.Expect(opencode.running).To(BeFalse())
			})
		})
	}
}

func TestWithNoOpenCodeGivenTheSeatRunsTheOneThatItsSettingsName(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "not-installed")
	err := connector.Spawn(t.Context(), connector.Options{Env: []string{"COTAL_NAME=ada", "COTAL_EVENTS=0", "COTAL_OPENCODE_HOME=" + t.TempDir(), "COTAL_OPENCODE_BIN=" + missing}})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("cannot run OpenCode as %q", missing)))
}
