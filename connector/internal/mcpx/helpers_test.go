package mcpx

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/internal/pipenet"
)

// desk is a machine with daemons in memory, and the OpenCode that the integration is attached to.
type desk struct {
	*WithT
	t       *testing.T
	dir     string
	network pipenet.Network
	logged  bytes.Buffer

	line      int
	sessions  map[string]host.Session
	storage   map[string][]byte
	denial    error
	outage    error
	tools     []host.Tool
	variables host.Variables
	setUp     func(context.Context)

	mu     sync.Mutex
	toasts []string
}

// atDesk runs a test in virtual time, where a busy machine cannot make a health check late.
func atDesk(t *testing.T, line int, test func(*desk)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(&desk{WithT: NewWithT(t), t: t, dir: t.TempDir(), line: line, storage: map[string][]byte{}})
	})
}

func (d *desk) Line() int                               { return d.line }
func (d *desk) Version() string                         { return "1.2.3" }
func (d *desk) OnSetup(setUp func(context.Context))     { d.setUp = setUp }
func (d *desk) Observe(func(host.Event), ...host.Topic) {}
func (d *desk) AddTools(tools ...host.Tool)             { d.tools = tools }
func (d *desk) AddParagraph(string)                     {}
func (d *desk) AddVariables(variables host.Variables)   { d.variables = variables }

func (d *desk) Project() host.Project {
	return host.Project{ID: "prj", Directory: d.dir, Worktree: "/src/repo", PID: 42}
}

func (d *desk) Session(_ context.Context, id string) (host.Session, error) {
	if session, ok := d.sessions[id]; ok {
		return session, nil
	}
	return host.Session{}, errors.New("no such session")
}

func (d *desk) Toast(_ context.Context, _, message, _ string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.toasts = append(d.toasts, message)
	return nil
}

func (d *desk) Load(_ context.Context, key string, result any) error {
	if d.storage[key] == nil || d.outage != nil {
		return d.outage
	}
	return json.Unmarshal(d.storage[key], result)
}

func (d *desk) Store(_ context.Context, key string, value any) (err error) {
	d.storage[key], err = json.Marshal(value)
	return err
}

func (d *desk) Remove(_ context.Context, key string) error {
	delete(d.storage, key)
	return nil
}

func (d *desk) attach(env ...string) {
	m := Attach(d, Options{
		Env:  slices.Concat([]string{"MCPX_STATE_DIR=" + d.dir, "TMPDIR=" + d.dir, "MCPX_PLUGIN_TOOLS=1"}, env),
		Dial: d.network.Dial, Log: slog.New(slog.NewTextHandler(&d.logged, nil)),
	})
	d.t.Cleanup(m.Close)
	d.setUp(d.t.Context())
}

func (d *desk) write(name, content string) string {
	path := filepath.Join(d.dir, name)
	d.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	d.Expect(os.WriteFile(path, []byte(content), 0o700)).To(Succeed())
	return path
}

// daemon announces a healthy daemon at /<name>.sock, and returns its routes.
func (d *desk) daemon(name string) *http.ServeMux {
	d.write("daemon-"+name+".json", fmt.Sprintf(`{"socket":"/%s.sock"}`, name))
	listener, err := d.network.Listen("unix", "/"+name+".sock")
	d.Expect(err).NotTo(HaveOccurred())
	routes := http.NewServeMux()
	routes.Handle("/v1/health", answer(`{}`))
	server := &http.Server{Handler: routes}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	d.t.Cleanup(func() {
		_ = server.Close()
		serving.Wait()
	})
	return routes
}

func answer(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func (d *desk) call(name, args string) (string, error) {
	i := slices.IndexFunc(d.tools, func(tool host.Tool) bool { return tool.Name == name })
	ask := func(context.Context, string, string) error { return d.denial }
	return d.tools[i].Run(d.t.Context(), host.Call{Session: "ses", Ask: ask}, json.RawMessage(args))
}

func (d *desk) endpoint() string {
	return d.variables(d.t.Context(), host.Shell{Session: "ses"})["MCPX_DAEMON_ENDPOINT"]
}
