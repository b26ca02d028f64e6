package inprocess

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/bunhost"
	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

const patience = 30 * time.Second

// A step is one line of a transcript. The test plays the host and the seat; the data of
// the steps "plugin" and "return" is what the real bridge did when UPDATE=1 recorded it.
type step struct {
	Do   string          `json:"do"`
	Name string          `json:"name,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

func TestBridgeFollowsTheTranscript(t *testing.T) {
	bun, source := testtools.Bun(t), filepath.Join(testtools.Root(t), "connector", "internal", "bridge")
	eachLine(t, os.Getenv("UPDATE") != "", func(t *testing.T, project plugin.Project, ended func()) func() plugin.Plugin {
		host := &bunhost.Host{Bun: bun, Dir: project.Directory, Exited: func(*os.ProcessState) { ended() }}
		t.Cleanup(host.Close)
		return func() plugin.Plugin {
			return host.Discover(t.Context(), project, &config.Config{Plugins: []config.Plugin{{Spec: source}}})[0]
		}
	})
}

func TestStandInFollowsTheTranscript(t *testing.T) {
	eachLine(t, false, func(_ *testing.T, _ plugin.Project, ended func()) func() plugin.Plugin {
		bridge := &standIn{dial: new(net.Dialer).DialContext, endServer: ended}
		return func() plugin.Plugin { return bridge }
	})
}

func eachLine(t *testing.T, record bool, subject func(*testing.T, plugin.Project, func()) func() plugin.Plugin) {
	for _, line := range []int{1, 2} {
		t.Run(fmt.Sprint("v", line), func(t *testing.T) {
			g, path := NewWithT(t), fmt.Sprintf("testdata/v%d.jsonl", line)
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			g.Expect(err).NotTo(HaveOccurred())
			defer listener.Close()
			p := &player{Gomega: g, ctx: t.Context(), listener: listener, returned: make(chan any, 2), ended: make(chan struct{})}
			p.project = plugin.Project{Line: line, ID: "project", Directory: "/", Worktree: "/", ServerURL: "http://127.0.0.1:1", Tools: []string{"read"}}
			p.project.Note = func(string) {} // On a busy machine a plugin is reported as stuck.
			p.project.Env = []string{
				"KEPT=yes", "SEAT_BRIDGE_TOKEN=token", "SEAT_BRIDGE_ADDRESS=" + listener.Addr().String(),
			}
			p.load = subject(t, p.project, func() { close(p.ended) })

			text, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			var recorded bytes.Buffer
			for i, line := range bytes.Split(bytes.TrimSpace(text), []byte("\n")) {
				var s step
				g.Expect(json.Unmarshal(line, &s)).To(Succeed())
				if seen := p.play(s); seen != nil && record {
					s.Data = encode(seen)
				} else if seen != nil {
					g.Expect(encode(seen)).To(MatchJSON(s.Data), "%s:%d", path, i+1)
				}
				recorded.Write(append(encode(s), '\n'))
			}
			if record {
				g.Expect(os.WriteFile(path, recorded.Bytes(), 0o600)).To(Succeed())
			}
		})
	}
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	check(err)
	return encoded
}

type player struct {
	Gomega
	ctx      context.Context
	project  plugin.Project
	load     func() plugin.Plugin
	listener net.Listener
	conn     net.Conn
	lines    *bufio.Reader

	hosts    []*stubHost
	store    plugin.MemoryStore
	abort    context.CancelFunc
	returned chan any
	ended    chan struct{}
}

// play carries a step out, and returns what it saw, if it is one that looks.
func (p *player) play(s step) (seen any) {
	switch s.Do {
	case "setup":
		host := &stubHost{player: p, refuses: s.Name, hooks: map[string]plugin.Hook{}}
		p.hosts = append(p.hosts, host)
		p.begin(func() (any, error) {
			if p.load().Setup(p.ctx, host) != nil {
				return "failed", nil
			}
			return "loaded", nil
		})
	case "dispose":
		p.begin(func() (any, error) { p.hosts[1].dispose(p.ctx); return "disposed", nil })
	case "event":
		p.Eventually(p.hosts[0].subscriber, patience).ShouldNot(BeNil())
		p.hosts[0].subscriber()(s.Data)
	case "hook":
		p.begin(func() (any, error) { return p.hosts[0].hooks[s.Name](p.ctx, s.Data) })
	case "tool":
		p.callTool(s)
	case "abort":
		p.abort()
	case "seat":
		_, err := fmt.Fprintf(p.conn, `{"jsonrpc":"2.0",%s`+"\n", s.Data[1:])
		p.Expect(err).NotTo(HaveOccurred())
	case "plugin":
		return p.read()
	case "return":
		p.Eventually(p.returned, patience).Should(Receive(&seen))
	case "hang-up":
		p.conn.Close()
		p.Eventually(p.ended, patience).Should(BeClosed(), "a plugin without its seat must end the server")
	}
	return seen
}

func (p *player) begin(call func() (any, error)) {
	go func() {
		result, err := call()
		if err != nil {
			result = map[string]string{"throws": err.Error()}
		}
		p.returned <- result
	}()
}

func (p *player) callTool(s step) {
	tool := p.hosts[0].tools[0]
	p.Expect(tool.Name).To(Equal(s.Name))
	p.Expect(tool.Unlisted).To(BeFalse())
	ctx, abort := context.WithCancel(p.ctx)
	p.abort = abort
	call := plugin.Call{Session: "ses_1", ID: "call_1", Input: s.Data, Ask: func(asked plugin.Permission) error {
		return fmt.Errorf("no %s of %v", asked.Permission, asked.Patterns)
	}}
	p.begin(func() (any, error) {
		result, err := tool.Execute(ctx, call)
		return result.Output, err
	})
}

// read returns the plugin's next message, less what differs from run to run.
func (p *player) read() map[string]any {
	if p.conn == nil {
		p.Expect(p.listener.(*net.TCPListener).SetDeadline(time.Now().Add(patience))).To(Succeed())
		conn, err := p.listener.Accept()
		p.Expect(err).NotTo(HaveOccurred())
		p.Expect(conn.SetDeadline(time.Now().Add(patience))).To(Succeed())
		p.conn, p.lines = conn, bufio.NewReader(conn)
		p.Expect(p.lines.ReadString('\n')).To(Equal("token\n"))
	}
	line, err := p.lines.ReadBytes('\n')
	p.Expect(err).NotTo(HaveOccurred())
	var message map[string]any
	p.Expect(json.Unmarshal(line, &message)).To(Succeed())
	if params, _ := message["params"].(map[string]any); message["method"] == "load" {
		p.Expect(params["env"]).To(And(HaveKey("KEPT"), Not(HaveKey("SEAT_BRIDGE_TOKEN"))))
		p.Expect(params["pid"]).To(BeNumerically(">", 0))
		delete(params, "env")
		delete(params, "pid")
	}
	if failure, ok := message["error"].(map[string]any); ok {
		delete(failure, "code")
	}
	return message
}

// stubHost keeps what one instance of the plugin registers.
type stubHost struct {
	plugin.Host
	player  *player
	refuses string

	mu      sync.Mutex
	hooks   map[string]plugin.Hook
	tools   []plugin.Tool
	deliver func(json.RawMessage)
	dispose func(context.Context)
}

func (h *stubHost) Project() plugin.Project                 { return h.player.project }
func (h *stubHost) Storage() plugin.Storage                 { return h.player.store.Storage("seat") }
func (h *stubHost) SetTools(tools []plugin.Tool)            { h.tools = tools }
func (h *stubHost) OnDispose(cleanup func(context.Context)) { h.dispose = cleanup }
func (*stubHost) CatchUp(context.Context)                   {}
func (*stubHost) Note(string)                               {}
func (*stubHost) SetCommands([]plugin.Command)              {}

func (h *stubHost) Hook(name string, hook plugin.Hook) (func(), error) {
	if h.refuses != "" && strings.HasPrefix(name, h.refuses) {
		return nil, errors.New("refused")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hooks[name] = hook
	return func() {}, nil
}

func (h *stubHost) Subscribe(deliver func(json.RawMessage)) func() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.deliver = deliver
	return func() {}
}

func (h *stubHost) subscriber() func(json.RawMessage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.deliver
}
