package fidelity

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/seatcheck/seatcheck/internal/realopencode"
)

// comparedHeaders are the ones that clients act on.
var comparedHeaders = []string{
	"Content-Type", "Www-Authenticate", "Cache-Control", "Link", "X-Next-Cursor", "Location", "Retry-After",
	"Access-Control-Allow-Origin", "Access-Control-Allow-Methods", "Access-Control-Expose-Headers",
}

// client drops an idle connection before a server does, which could be just as a request
// is sent on it. It does keep them: real OpenCode serves a run of new connections with no
// turn for its background tasks in between.
var client = &http.Client{Transport: &http.Transport{IdleConnTimeout: 2 * time.Second}}

// An Answer is the server's response. Its body is read with gjson paths.
type Answer struct {
	gjson.Result
	Status int
	Header http.Header
}

// Text is the string at a gjson path of the body.
func (a Answer) Text(path string) string { return a.Get(path).String() }

// An exchange is a request and its answer, as they were on the wire.
type exchange struct {
	method, path, sent string
	status             int
	header             http.Header
	body               []byte
}

// A Pending is a request whose answer has not been read.
type Pending struct {
	player *Player
	done   chan struct{}
	result exchange
	pick   string
	err    error
}

// Get sends a GET. See [Player.Start].
func (p *Player) Get(path string, headers ...string) Answer {
	return p.Do(http.MethodGet, path, "", headers...)
}

// Glance is [Player.Get] for a body that real OpenCode itself does not fix. It
// records only what a gjson path picks, though all of the body is validated.
func (p *Player) Glance(path, pick string) {
	pending := p.Start(http.MethodGet, path, "")
	pending.pick = pick
	pending.Wait()
}

// Post sends a POST. See [Player.Start].
func (p *Player) Post(path, body string, headers ...string) Answer {
	return p.Do(http.MethodPost, path, body, headers...)
}

// Do sends a request and records its answer. See [Player.Start].
func (p *Player) Do(method, path, body string, headers ...string) Answer {
	return p.Start(method, path, body, headers...).Wait()
}

// Start sends a request with the server's password and a JSON body, if any. A
// header is "Name: value", and with no value it is left out.
func (p *Player) Start(method, path, body string, headers ...string) *Pending {
	request := p.newRequest(method, path, body, headers)
	pending := &Pending{player: p, done: make(chan struct{}), result: exchange{method: method, path: path, sent: body}}
	go func() {
		defer close(pending.done)
		response, err := client.Do(request)
		if err != nil {
			pending.err = err
			return
		}
		defer response.Body.Close()
		pending.result.status, pending.result.header = response.StatusCode, response.Header
		pending.result.body, pending.err = io.ReadAll(response.Body)
	}()
	return pending
}

// Wait records the answer and returns it.
func (r *Pending) Wait() Answer {
	r.player.wait("the answer to "+r.result.method+" "+r.result.path, r.done)
	r.player.must(r.err)
	shown := r.result.body
	if r.pick != "" {
		shown = []byte(gjson.GetBytes(shown, r.pick).Raw)
	}
	r.player.recordExchange(r.result, shown)
	return Answer{Result: gjson.ParseBytes(r.result.body), Status: r.result.status, Header: r.result.header}
}

func (p *Player) newRequest(method, path, body string, headers []string) *http.Request {
	server := p.Server()
	request, err := http.NewRequestWithContext(p.ctx, method, server.URL+p.Expand(path), strings.NewReader(p.Expand(body)))
	p.must(err)
	request.SetBasicAuth(realopencode.Username, server.Password)
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Del(name)
		if value = strings.TrimSpace(value); value != "" {
			request.Header.Set(name, p.Expand(value))
		}
	}
	return request
}

func (p *Player) recordExchange(e exchange, body []byte) {
	if p.muted {
		return
	}
	p.exchanges = append(p.exchanges, e)
	seen := struct {
		Sent    any               `json:"sent,omitempty"`
		Status  int               `json:"status"`
		Headers map[string]string `json:"headers,omitempty"`
		Body    any               `json:"body,omitempty"`
	}{Sent: jsonOrText([]byte(e.sent)), Status: e.status, Headers: map[string]string{}, Body: jsonOrText(body)}
	for _, name := range comparedHeaders {
		if value := e.header.Get(name); value != "" {
			seen.Headers[strings.ToLower(name)] = value
		}
	}
	if strings.HasPrefix(e.header.Get("Content-Type"), "text/html") {
		seen.Body = "(the web app)"
	}
	p.record("answer", e.method+" "+e.path, seen)
}

func jsonOrText(data []byte) any {
	switch {
	case len(data) == 0:
		return nil
	case json.Valid(data):
		return json.RawMessage(data)
	default:
		return string(data)
	}
}
