package api

import (
	"context"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// A Call is one request to an operation.
type Call struct {
	*http.Request
	// Vars holds the variables of the path.
	Vars map[string]string
	// Payload is the whole body.
	Payload []byte
	// Point is the request as gates and faults see it.
	Point control.Point

	answered chan struct{}
	before   func(context.Context)
}

// Answered is closed once the answer is written, or is being held. A turn waits for
// it, because real OpenCode answers a prompt well before the turn ends.
func (c *Call) Answered() <-chan struct{} { return c.answered }

// AnswerAfter holds the answer until wait returns.
func (c *Call) AnswerAfter(wait func(context.Context)) { c.before = wait }

// FromPlugin tells whether a plugin makes the call in process.
func (c *Call) FromPlugin() bool { return c.Context().Value(trustedKey{}) != nil }

// DirectoryHeader is the directory that the call's header names, if any.
func (c *Call) DirectoryHeader() string {
	header := c.Header.Get("X-Opencode-Directory")
	if decoded, err := url.PathUnescape(header); err == nil {
		return decoded
	}
	return header
}

// CheckContentType refuses a body that is said to be anything but JSON.
func (c *Call) CheckContentType() error {
	kind, _, _ := strings.Cut(strings.ToLower(c.Header.Get("Content-Type")), ";")
	if kind = strings.TrimSpace(kind); kind == "" || kind == "application/json" {
		return nil
	}
	header := http.Header{"Content-Type": {"text/plain"}}
	return &Answer{Status: http.StatusUnsupportedMediaType, Header: header, Body: "Unsupported content-type: " + kind}
}

func (c *Call) markAnswered() {
	select {
	case <-c.answered:
	default:
		close(c.answered)
	}
}

// An Answer is a response. It is an error too, so a handler can return a refusal.
type Answer struct {
	Status int
	Header http.Header
	// Body is sent as it is if it is a string, and otherwise as JSON. Nil is no body.
	Body any
	// Stream, if set, writes the body. It is called with the engine's lock held.
	Stream func(w http.ResponseWriter)
}

func (a *Answer) Error() string { return http.StatusText(a.Status) }

// encoded is a body that [JSON] has made, and so needs no second pass.
type encoded []byte

func (a *Answer) encode() []byte {
	switch body := a.Body.(type) {
	case nil:
		return nil
	case encoded:
		return body
	case string:
		return []byte(body)
	default:
		return JSON(body)
	}
}

// JSON encodes one of the fake's own values, which always encode.
func JSON(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// WebApp stands for the page that OpenCode serves on paths that are no route.
func WebApp() *Answer {
	return &Answer{
		Status: http.StatusOK,
		Header: http.Header{"Content-Type": {"text/html"}},
		Body:   "<!doctype html>\n<html lang=\"en\"><title>fakeopencode</title><p>The fake has no web app.</p></html>\n",
	}
}

// Unauthorized is the 401 of both lines, with the line's body.
func Unauthorized(body any) *Answer {
	header := http.Header{"Www-Authenticate": {`Basic realm="Secure Area"`}}
	return &Answer{Status: http.StatusUnauthorized, Header: header, Body: body}
}

// Credentials are what a server asks for. An empty password asks for nothing.
type Credentials struct{ Username, Password string }

type trustedKey struct{}

// Trusted serves requests without asking for credentials.
func Trusted(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), trustedKey{}, true)))
	})
}

// Allow tells whether the request has the credentials, as Basic auth or as the same
// token in ?auth_token=.
func (c Credentials) Allow(r *http.Request) bool {
	if c.Password == "" || r.Context().Value(trustedKey{}) != nil {
		return true
	}
	username, password, _ := r.BasicAuth()
	if token := r.URL.Query().Get("auth_token"); token != "" {
		decoded, _ := base64.StdEncoding.DecodeString(token) // A bad token just fails to match.
		username, password, _ = strings.Cut(string(decoded), ":")
	}
	return username == c.Username && subtle.ConstantTimeCompare([]byte(password), []byte(c.Password)) == 1
}
