package mcpx

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// maxReply bounds what is read from a daemon or from the binary.
	maxReply      = 8 << 20
	healthTimeout = 1500 * time.Millisecond
)

// A target is a daemon's address: unix://path, or http(s)://host:port.
// The empty target is no daemon.
type target string

const socketScheme = "unix://"

// parseTarget takes anything that is not a URL for the path of a socket.
func parseTarget(address string) target {
	scheme, rest, isURL := strings.Cut(address, "://")
	switch scheme = strings.ToLower(scheme); {
	case address == "":
		return ""
	case isURL && (scheme == "http" || scheme == "https"):
		return target(scheme + "://" + strings.TrimRight(rest, "/"))
	case isURL && scheme == "unix":
		return target(socketScheme + rest)
	}
	return target(socketScheme + address)
}

func (t target) socket() (path string, ok bool) {
	return strings.CutPrefix(string(t), socketScheme)
}

// String is the target as people and models are shown it: without a URL's password.
func (t target) String() string {
	if u, err := url.Parse(string(t)); err == nil && u.User != nil {
		return u.Redacted()
	}
	return string(t)
}

// errUnreachable marks a call that no daemon answered.
var errUnreachable = errors.New("cannot reach the mcpx daemon")

// A refusal is a daemon's answer outside 2xx.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("the mcpx daemon answered %d: %s", r.status, r.reason)
}

// client speaks HTTP to daemons.
type client struct {
	dial  func(ctx context.Context, network, address string) (net.Conn, error)
	token string
}

// call sends one request and returns the body of a 2xx answer. A nil body makes it a GET.
func (c client) call(ctx context.Context, to target, path string, body any) ([]byte, error) {
	request, err := c.request(ctx, to, path, body)
	if err != nil {
		return nil, err
	}
	// A bare transport follows no redirect and uses no proxy, so the token goes to the target alone.
	transport := &http.Transport{DisableKeepAlives: true, DialContext: c.dial}
	if socket, ok := to.socket(); ok {
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return c.dial(ctx, "unix", socket) }
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", errUnreachable, to, err)
	}
	defer response.Body.Close()

	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w at %s: %w", errUnreachable, to, err)
	case len(reply) > maxReply:
		return nil, fmt.Errorf("the mcpx daemon's answer to %s is over %d MiB", request.URL.Path, maxReply>>20)
	case response.StatusCode/100 != 2:
		var failure struct{ Error string }
		_ = json.Unmarshal(reply, &failure) // any other body leaves the status to speak
		return nil, &refusal{response.StatusCode, cmp.Or(failure.Error, http.StatusText(response.StatusCode))}
	}
	return reply, nil
}

func (c client) request(ctx context.Context, to target, path string, body any) (*http.Request, error) {
	base := string(to)
	if _, ok := to.socket(); ok {
		base = "http://mcpx"
	}
	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		method, content = http.MethodPost, encoded
	}
	request, err := http.NewRequestWithContext(ctx, method, base+path, bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return request, nil
}

// get decodes the answer to a GET that must come within timeout.
func (c client) get(ctx context.Context, to target, path string, timeout time.Duration, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := c.call(ctx, to, path, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, answer)
}

// check is the health check.
func (c client) check(ctx context.Context, daemon target) error {
	return c.get(ctx, daemon, "/v1/health", healthTimeout, new(json.RawMessage))
}

// withQuery appends the name-value pairs whose values are not empty.
func withQuery(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return path + "?" + query.Encode()
}
