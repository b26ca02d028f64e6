package host

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

// Username is the user that the server's password belongs to.
const Username = "opencode"

const (
	// idleTimeout is below the server's own, so that no prompt is sent into a
	// connection that the server is closing.
	idleTimeout = 3 * time.Second
	errorLimit  = 500
	// noMessage is an id that no message has.
	noMessage = "msg_none"
)

// Dial opens a connection, as net.Dialer.DialContext does.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// A Client calls the routes of an OpenCode server.
type Client struct {
	url, password string
	transport     *http.Transport
	routes        routes
}

// routes is a line's side of HTTP.
type routes interface {
	// pokePath is a route that loads the server's directory and waits for its plugins.
	pokePath() string
	sessionPath(id string) string
	models(ctx context.Context) ([]Model, error)
	createSession(ctx context.Context, title, model, variant string) (Session, error)
	session(ctx context.Context, id string) (Session, error)
	submit(ctx context.Context, session, prompt, text, variant string) error
	busy(ctx context.Context, session Session) (bool, error)
	// idle asks in another way than busy, whose list can be stale. It changes nothing.
	idle(ctx context.Context, session string) bool
	// page returns a session's messages, newest first, and the cursor of older ones.
	page(ctx context.Context, session, cursor string, limit int) (messages []message, older string, err error)
	// parked tells whether a prompt waits where the messages do not list it.
	parked(ctx context.Context, session, prompt string) (bool, error)
	// judge reads the fate of the prompt that messages, oldest first, start with.
	judge(messages []message) fate
	// unpark takes back a prompt that waits, if it does.
	unpark(ctx context.Context, session, prompt string) error
	// cut removes a session's newest messages, which are given newest first. It fails while the session is busy.
	cut(ctx context.Context, session string, messages []message) error
	show(ctx context.Context, session string) error
	toast(ctx context.Context, title, message, variant string) error
}

// NewClient returns a client for the server of that line at url.
func NewClient(line int, url, password string, dial Dial) *Client {
	c := &Client{url: url, password: password, transport: &http.Transport{
		DialContext: dial, IdleConnTimeout: idleTimeout, DisableCompression: true,
	}}
	c.routes = v1Routes{c}
	if line == 2 {
		c.routes = v2Routes{c}
	}
	return c
}

// Close drops the client's connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// A Model is one that the server lists.
type Model struct {
	// ID is provider/model.
	ID       string
	Variants []string
}

// Models returns the server's listing.
func (c *Client) Models(ctx context.Context) ([]Model, error) { return c.routes.models(ctx) }

// A StatusError is an answer other than a success.
type StatusError struct {
	Request string
	Status  int
	Body    string
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("OpenCode answered %s with %d %s", e.Request, e.Status, e.Body))
}

// hasStatus tells whether an error is the server's answer with that status.
func hasStatus(err error, status int) bool {
	answer, answered := errors.AsType[*StatusError](err)
	return answered && answer.Status == status
}

func (c *Client) get(ctx context.Context, path string, result any) error {
	_, err := c.do(ctx, http.MethodGet, path, nil, result)
	return err
}

func (c *Client) send(ctx context.Context, method, path string, body, result any) error {
	_, err := c.do(ctx, method, path, body, result)
	return err
}

// do sends body and decodes the answer into result. Either may be nil.
func (c *Client) do(ctx context.Context, method, path string, body, result any) (http.Header, error) {
	var encoded []byte
	if body != nil {
		var err error
		if encoded, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(Username, c.password)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, path, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(io.LimitReader(response.Body, errorLimit)) // The status is the news.
		return nil, &StatusError{Request: method + " " + path, Status: response.StatusCode, Body: string(text)}
	}
	if result != nil {
		err = json.NewDecoder(response.Body).Decode(result)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, response.Body)
	}
	if err != nil {
		return nil, fmt.Errorf("read the answer to %s %s: %w", method, path, err)
	}
	return response.Header, nil
}
