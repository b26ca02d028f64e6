package rig

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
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
}

func newHost(s *Seat) *Host {
	transport := &http.Transport{DialContext: s.world.Network.Dial, DisableKeepAlives: true}
	h := &Host{Password: history.Planted + "server-password", seat: s, world: s.world, client: &http.Client{Transport: transport}}
	if s.world.Tier != Virtual {
		// Another world's server may get this one's port, and must not take its requests.
		h.Password += "-" + rand.Text()
	}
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

func (h *Host) catchUp() { h.current.Load().catchUp() }

// Serving reports whether the seat has said where its host is.
func (h *Host) Serving() bool {
	server := h.current.Load()
	if server.url == "" && h.seat.life != nil {
		var served struct {
			Port    int
			Session string
		}
		_, line, _ := strings.Cut(h.seat.Stdout(), "[cotal-serve] ")
		if json.NewDecoder(strings.NewReader(line)).Decode(&served) == nil {
			server.url, server.session = fmt.Sprintf("http://127.0.0.1:%d", served.Port), served.Session
		}
	}
	return server.url != ""
}

func (h *Host) serving() *hostServer {
	if !h.Serving() {
		h.world.Await("the seat's [cotal-serve] line", h.Serving)
	}
	return h.current.Load()
}

// URL is where the server listens.
func (h *Host) URL() string { return h.serving().url }

// Session is the id of the session that the user has before them.
func (h *Host) Session() string { return h.serving().session }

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
	var ended atomic.Bool
	request := h.newRequest(method, path, body)
	h.world.Go(func() {
		h.send(request)
		ended.Store(true)
	})
	h.world.Settle()
	return ended.Load
}

func (h *Host) newRequest(method, path string, body any) *http.Request {
	var content []byte
	if body != nil {
		content = must(json.Marshal(body))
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

// Type enters a prompt as the line's TUI does, and does not wait for its turn.
func (h *Host) Type(text string) *Message { return h.typeIn(text, map[string]any{}) }

// TypeWith is [Host.Type] by a user who has picked a provider/model, and a variant unless that is empty.
func (h *Host) TypeWith(model, variant, text string) *Message {
	provider, id, _ := strings.Cut(model, "/")
	choice := map[string]any{"providerID": provider, h.OnLine("modelID", "id"): id}
	body := map[string]any{"model": choice}
	// 1.x takes the choice with each prompt, and 2.x keeps it for the session.
	if h.seat.Line == 1 {
		if variant != "" {
			body["variant"] = variant
		}
		return h.typeIn(text, body)
	}
	if variant != "" {
		choice["variant"] = variant
	}
	if status, answer := h.Request(http.MethodPost, h.SessionPath(h.Session())+"/model", body); status != http.StatusNoContent {
		Fail("Expected the host to select %s, but got %d %s", model, status, answer)
	}
	return h.Type(text)
}

func (h *Host) typeIn(text string, body map[string]any) *Message {
	session := h.SessionPath(h.Session())
	m := h.world.newMessage(history.Message{Kind: history.TypedPrompt, From: "user", To: h.seat.Name, Text: text})
	h.world.Record(history.Entry{Kind: history.Sent, Seat: h.seat.Name, Message: m.Name})
	if h.seat.Line == 1 {
		body["parts"] = []any{map[string]string{"type": "text", "text": m.Text}}
	} else {
		body["text"] = m.Text
	}
	h.Begin(http.MethodPost, session+h.OnLine("/message", "/prompt"), body)
	return m
}

// NewSession moves the user to a fresh session, as /new does once they type again. It returns the session's id.
func (h *Host) NewSession() string {
	var created struct{ ID string }
	h.Fetch(http.MethodPost, strings.TrimSuffix(h.SessionPath(""), "/"), map[string]string{"title": "new"}, &created)
	server := h.serving()
	server.session = created.ID
	if h.world.Tier == Live {
		server.journal.sessionCreated(created.ID, "")
	}
	h.world.Settle()
	return created.ID
}

// Interrupt stops what runs in a session, as the user's Stop does. The empty id is the user's session.
func (h *Host) Interrupt(session string) {
	h.Begin(http.MethodPost, h.SessionPath(cmp.Or(session, h.Session()))+h.OnLine("/abort", "/interrupt"), nil)
}

// Busy reports whether the server lists any session as running.
func (h *Host) Busy() bool {
	var running map[string]any
	h.Fetch(http.MethodGet, h.SessionPath(h.OnLine("status", "active")), nil, &running)
	return len(running) > 0
}

// AwaitIdle waits until no session is running.
func (h *Host) AwaitIdle() { h.world.Await("the host to be idle", func() bool { return !h.Busy() }) }

// Permissions lists the ids of the permission requests that wait in the user's session.
func (h *Host) Permissions() []string {
	var pending []struct{ ID string }
	h.Fetch(http.MethodGet, h.OnLine("", h.SessionPath(h.Session()))+"/permission", nil, &pending)
	var ids []string
	for _, request := range pending {
		ids = append(ids, request.ID)
	}
	return ids
}

// Decide waits for a permission request and answers it with once, always or reject.
func (h *Host) Decide(decision string) {
	h.world.Await("a permission request", func() bool { return len(h.Permissions()) > 0 })
	path := h.OnLine("", h.SessionPath(h.Session())) + "/permission/" + h.Permissions()[0] + "/reply"
	h.Begin(http.MethodPost, path, map[string]string{h.OnLine("reply", "decision"): decision})
}
