package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// DaemonSpec describes a fake mcpx daemon. The zero value is a healthy one that
// announces its socket, for a project that is not the seat's.
type DaemonSpec struct {
	// Name is the folder of its config file, and shows in its answers.
	Name string
	// Local puts its config file in the seat's project.
	Local bool
	// Age is how long ago it started, and Servers how many it has.
	Age     time.Duration
	Servers int
	// Stray writes no info file, and Hidden also puts the socket where no search looks.
	Stray, Hidden bool
	// TCP listens on a port, and is not announced.
	TCP bool
	// Token is the bearer token that it demands, if any.
	Token string
}

// Daemon is a fake mcpx daemon: on a real socket, or on a pipe in the virtual tier.
type Daemon struct {
	DaemonSpec
	world            *World
	network, address string
	config           string
	server           *http.Server
	listener         net.Listener

	mu      sync.Mutex
	calls   []DaemonCall
	answers map[string]http.HandlerFunc
}

// DaemonCall is a request that a daemon got.
type DaemonCall struct {
	// Route is the method and the path, as in "POST /v1/exec".
	Route string
	Query url.Values
	Body  string
	// Abandoned is set once the caller has hung up on a route that hangs.
	Abandoned bool
}

// UseMcpx confines the seat's search for daemons to folders of the world, and returns the state folder.
func (s *Seat) UseMcpx() string {
	root := filepath.Join(s.world.Dir, "mcpx")
	check(os.MkdirAll(filepath.Join(root, "state"), 0o700))
	s.Env["MCPX_STATE_DIR"], s.Env["XDG_RUNTIME_DIR"], s.Env["TMPDIR"] = filepath.Join(root, "state"), root, root
	return s.Env["MCPX_STATE_DIR"]
}

// StartDaemon starts a daemon where the seat would look for one.
func (s *Seat) StartDaemon(spec DaemonSpec) *Daemon {
	w, state := s.world, s.UseMcpx()
	spec.Name = cmp.Or(spec.Name, "only")
	d := &Daemon{
		DaemonSpec: spec, world: w, answers: map[string]http.HandlerFunc{},
		network: "unix", address: filepath.Join(state, spec.Name+".sock"), config: filepath.Join(w.Dir, spec.Name, "mcpx.json"),
	}
	if spec.Local {
		d.config = filepath.Join(s.Dir, ProjectFolder, "mcpx.json")
	}
	switch {
	case spec.TCP:
		d.network, d.address = "tcp", "127.0.0.1:0"
	case spec.Hidden:
		d.address = filepath.Join(w.Dir, spec.Name+".sock")
	case !spec.Stray:
		check(os.WriteFile(filepath.Join(state, fmt.Sprintf("daemon-%012x.json", spec.Name)), must(json.Marshal(map[string]any{
			"pid": os.Getpid(), "socket": d.address, "configPath": d.config, "version": "0.1.0",
			"startedAt": time.Now().Add(-spec.Age).Format(time.RFC3339),
		})), 0o600))
	}
	d.Start()
	w.Defer(d.Stop)
	return d
}

// Start makes a stopped daemon listen again, at the same address.
func (d *Daemon) Start() {
	listener := must(d.world.Network.Listen(d.network, d.address))
	if d.TCP {
		d.address = listener.Addr().String()
	} else if _, err := os.Stat(d.address); err != nil {
		check(os.WriteFile(d.address, nil, 0o600)) // a pipe leaves no file to be found by
	}
	server := &http.Server{Handler: http.HandlerFunc(d.serve), ReadHeaderTimeout: time.Minute}
	d.server, d.listener = server, listener
	d.world.Go(func() { _ = server.Serve(listener) })
}

// Stop ends the daemon as a crash would: its info file stays.
func (d *Daemon) Stop() {
	_ = d.listener.Close() // the server may not have taken it over yet
	_ = d.server.Close()
}

// Target is the daemon's address as mcpx writes it.
func (d *Daemon) Target() string {
	if d.TCP {
		return "http://" + d.address
	}
	return "unix://" + d.address
}

// Socket is the path of the daemon's socket.
func (d *Daemon) Socket() string { return d.address }

// Calls lists the requests on a route, such as "POST /v1/exec", oldest first.
func (d *Daemon) Calls(route string) []DaemonCall {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.calls), func(call DaemonCall) bool { return call.Route != route })
}

// Bodies lists what was posted to a route.
func (d *Daemon) Bodies(route string) (bodies []string) {
	for _, call := range d.Calls(route) {
		bodies = append(bodies, call.Body)
	}
	return bodies
}

// Answer replaces a route's answer.
func (d *Daemon) Answer(route string, status int, body any) {
	d.handle(route, func(w http.ResponseWriter, _ *http.Request) { reply(w, status, body) })
}

// Hang makes a route answer never.
func (d *Daemon) Hang(route string) {
	d.handle(route, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
}

// Resolves makes the daemon say that another one serves every directory.
func (d *Daemon) Resolves(to *Daemon) {
	d.Answer("GET /v1/resolve", http.StatusOK, map[string]any{"running": true, "socket": to.address, "configPath": to.config})
}

func (d *Daemon) handle(route string, handler http.HandlerFunc) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answers[route] = handler
}

func (d *Daemon) serve(w http.ResponseWriter, r *http.Request) {
	if d.Token != "" && r.Header.Get("Authorization") != "Bearer "+d.Token {
		reply(w, http.StatusUnauthorized, daemonError("a bearer token is required"))
		return
	}
	body, _ := io.ReadAll(r.Body) // a cut body shows as a wrong one
	call := DaemonCall{Route: r.Method + " " + r.URL.Path, Query: r.URL.Query(), Body: string(body)}
	d.mu.Lock()
	number, special := len(d.calls), d.answers[call.Route]
	d.calls = append(d.calls, call)
	d.mu.Unlock()
	defer d.world.recorder.Wake()
	if special == nil {
		status, answer := d.usualAnswer(call)
		reply(w, status, answer)
		return
	}
	special(w, r)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls[number].Abandoned = r.Context().Err() != nil
}

func (d *Daemon) usualAnswer(call DaemonCall) (int, any) {
	type object = map[string]any
	switch call.Route {
	case "GET /v1/health":
		return http.StatusOK, object{"status": "ok", "version": "0.1.0", "pid": os.Getpid()}
	case "GET /v1/status":
		servers := slices.Repeat([]object{{"name": "files", "live": 1, "instances": []object{{"key": "ses_other"}}}}, d.Servers)
		return http.StatusOK, object{"version": "0.1.0", "config": d.config, "servers": servers}
	case "GET /v1/resolve":
		if !filepath.IsAbs(call.Query.Get("dir")) {
			return http.StatusBadRequest, daemonError("dir must be absolute")
		}
		return http.StatusOK, object{"running": false}
	case "GET /v1/namespaces":
		return http.StatusOK, []object{{"namespace": d.Name, "tools": 3}, {"namespace": "files", "tools": 12, "description": "Reads files"}}
	case "GET /v1/types":
		return http.StatusOK, "declare namespace " + call.Query.Get("ns") + " {}"
	case "POST /v1/exec":
		return http.StatusOK, object{"runId": "r1", "result": "ran on " + d.Name, "emits": []any{}, "logs": []any{}, "stdout": "", "exitCode": 0}
	case "GET /v1/log":
		return http.StatusOK, object{"records": []object{{"id": 1, "level": "info", "msg": "started"}}}
	case "GET /v1/stats":
		return http.StatusOK, object{"dimension": call.Query.Get("by"), "rows": []any{}}
	case "POST /v1/log", "POST /v1/shutdown":
		return http.StatusOK, object{"ok": true}
	}
	return http.StatusNotFound, daemonError("no such route")
}

func daemonError(reason string) any { return map[string]string{"error": reason} }

// reply writes a string as it is, and anything else as JSON.
func reply(w http.ResponseWriter, status int, body any) {
	w.WriteHeader(status)
	if text, ok := body.(string); ok {
		_, _ = io.WriteString(w, text)
	} else {
		_ = json.NewEncoder(w).Encode(body)
	}
}
