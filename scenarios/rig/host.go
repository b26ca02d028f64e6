package rig

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"sync/atomic"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Host is a seat's OpenCode, as a user at its TUI and its model see it.
type Host struct {
	// Password is the one that the rig supplies to the seat, and logs in with.
	Password string

	seat    *Seat
	world   *World
	client  *http.Client
	current atomic.Pointer[hostServer]
	// finishing makes the model end every call at once.
	finishing atomic.Bool
	// frozen says that the server answers nothing, the rig included.
	frozen atomic.Bool
}

func newHost(s *Seat) *Host {
	transport := &http.Transport{DialContext: s.world.Network.Dial, DisableKeepAlives: true}
	// Another world's server may get this one's port, and must not take its requests.
	h := &Host{Password: history.Planted + "server-password-" + rand.Text(), seat: s, world: s.world, client: &http.Client{Transport: transport}}
	h.renew()
	return h
}

// renew prepares for the server of the seat's next life.
func (h *Host) renew() *hostServer {
	server := newHostServer(h)
	h.current.Store(server)
	return server
}

// forget keeps a server that is being killed out of the history.
func (h *Host) forget() { h.current.Load().journal.mute() }

func (h *Host) catchUp() {
	if !h.frozen.Load() {
		h.current.Load().observer.catchUp()
	}
}

// Serving reports whether the seat has said where its host is.
func (h *Host) Serving() bool {
	url, _ := h.current.Load().place()
	return url != ""
}

func (h *Host) place() (url, session string) {
	if !h.Serving() {
		h.world.Await("the seat's [cotal-serve] line", h.Serving)
	}
	return h.current.Load().place()
}

// URL is where the server listens.
func (h *Host) URL() string {
	url, _ := h.place()
	return url
}

// Session is the id of the session that the user has before them.
func (h *Host) Session() string {
	_, session := h.place()
	return session
}

// SessionPath is the route of a session on the seat's line.
func (h *Host) SessionPath(session string) string {
	return h.OnLine("/session/", "/api/session/") + session
}

// OnLine picks the text for the seat's line.
func (h *Host) OnLine(one, two string) string {
	if h.seat.Line == 1 {
		return one
	}
	return two
}

// Request calls the server with a JSON body, which may be nil. If no answer comes in time, the status is 0 and the answer says why.
func (h *Host) Request(method, path string, body any) (status int, answer []byte) {
	request := h.newRequest(method, path, body)
	ctx, cancel := context.WithTimeout(request.Context(), h.world.Patience)
	defer cancel()
	return h.send(request.WithContext(ctx))
}

// Begin is [Host.Request] for a call whose answer may take a turn's time and does not matter.
// It returns a test of whether the call is over.
func (h *Host) Begin(method, path string, body any) (over func() bool) {
	status := h.begin(method, path, body)
	return func() bool { return status.Load() >= 0 }
}

// begin returns the call's status, which is negative until it is over.
func (h *Host) begin(method, path string, body any) *atomic.Int32 {
	status := new(atomic.Int32)
	status.Store(-1)
	request := h.newRequest(method, path, body)
	h.world.Go(func() {
		code, _ := h.send(request)
		status.Store(int32(code))
	})
	h.world.Settle()
	return status
}

// promptRoute matches the routes by which a user starts a turn.
var promptRoute = regexp.MustCompile(`/(message|prompt|prompt_async|command|init|synthetic)($|\?)`)

func (h *Host) newRequest(method, path string, body any) *http.Request {
	var content []byte
	if body != nil {
		content = must(json.Marshal(body))
	}
	if method == http.MethodPost && promptRoute.MatchString(path) && history.Marked(string(content)) == nil {
		h.current.Load().expectUnmarked()
	}
	request := must(http.NewRequestWithContext(h.world.ctx, method, h.URL()+path, bytes.NewReader(content)))
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth("opencode", h.Password)
	return request
}

func (h *Host) send(request *http.Request) (int, []byte) {
	response, err := h.client.Do(request)
	if err != nil {
		return 0, []byte(err.Error())
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body) // a cut answer shows as one that does not parse
	return response.StatusCode, answer
}

// Fetch makes a request that must succeed, and decodes its answer, less the 2.x wrapping, into result.
func (h *Host) Fetch(method, path string, body, result any) {
	status, answer := h.Request(method, path, body)
	if h.seat.Line == 2 {
		result = &struct{ Data any }{result}
	}
	if status != http.StatusOK || json.Unmarshal(answer, result) != nil {
		Fail("Expected the host to answer %s %s, but got %d %s", method, path, status, answer)
	}
}

// Busy reports whether the server lists any session as running.
func (h *Host) Busy() bool {
	var running map[string]any
	h.Fetch(http.MethodGet, h.SessionPath(h.OnLine("status", "active")), nil, &running)
	return len(running) > 0
}

// AwaitIdle waits until no session is running.
func (h *Host) AwaitIdle() { h.world.Await("the host to be idle", func() bool { return !h.Busy() }) }
