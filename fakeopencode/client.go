package fakeopencode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// A Client steers a fake in another process through its /_fake/ routes. Its methods
// are those of [control.Control].
type Client struct {
	URL                string
	Username, Password string
	HTTP               *http.Client
}

var _ control.Control = (*Client)(nil)

// Connect returns a client for the fake at url.
func Connect(url, password string) *Client {
	return &Client{URL: url, Username: "opencode", Password: password, HTTP: http.DefaultClient}
}

// Load makes a script answer from now on, and sets its gates and faults.
func (c *Client) Load(ctx context.Context, loaded *script.Script) error {
	data, err := loaded.Marshal()
	if err != nil {
		return err
	}
	return c.call(ctx, http.MethodPost, "script", json.RawMessage(data), nil)
}

// Hold implements [control.Control].
func (c *Client) Hold(ctx context.Context, gate control.Gate) (int, error) {
	var held idBody
	err := c.call(ctx, http.MethodPost, "hold", gate, &held)
	return held.ID, err
}

// Open implements [control.Control].
func (c *Client) Open(ctx context.Context, gate int) error {
	return c.call(ctx, http.MethodPost, "open", idBody{gate}, nil)
}

// Parked implements [control.Control].
func (c *Client) Parked(ctx context.Context) (parked []control.Parked, err error) {
	err = c.call(ctx, http.MethodGet, "parked", nil, &parked)
	return parked, err
}

// Wait implements [control.Control].
func (c *Client) Wait(ctx context.Context, match control.Match) (parked control.Parked, err error) {
	err = c.call(ctx, http.MethodPost, "wait", match, &parked)
	return parked, err
}

// Release implements [control.Control].
func (c *Client) Release(ctx context.Context, parked int, verdict control.Verdict) error {
	return c.call(ctx, http.MethodPost, "release", releaseBody{parked, verdict}, nil)
}

// Inject implements [control.Control].
func (c *Client) Inject(ctx context.Context, fault control.Fault) error {
	return c.call(ctx, http.MethodPost, "inject", fault, nil)
}

// Heal implements [control.Control].
func (c *Client) Heal(ctx context.Context, name control.FaultName) error {
	return c.call(ctx, http.MethodPost, "heal", healBody{name}, nil)
}

// ReplayEnd implements [control.Control].
func (c *Client) ReplayEnd(ctx context.Context, session string) error {
	return c.call(ctx, http.MethodPost, "replay-end", sessionBody{session}, nil)
}

// Reset implements [control.Control].
func (c *Client) Reset(ctx context.Context) error {
	return c.call(ctx, http.MethodPost, "reset", nil, nil)
}

// Journal implements [control.Control].
func (c *Client) Journal(ctx context.Context, after int) (entries []control.Entry, err error) {
	err = c.call(ctx, http.MethodGet, "journal?after="+strconv.Itoa(after), nil, &entries)
	return entries, err
}

// Follow implements [control.Control].
func (c *Client) Follow(ctx context.Context, after int, each func(control.Entry)) error {
	body, err := c.open(ctx, http.MethodGet, "follow?after="+strconv.Itoa(after), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var entry control.Entry
		if err := decoder.Decode(&entry); err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("the fake's journal has ended: %w", err))
		}
		each(entry)
	}
}

func (c *Client) call(ctx context.Context, method, route string, send, into any) error {
	body, err := c.open(ctx, method, route, send)
	if err != nil {
		return err
	}
	defer body.Close()
	if into == nil {
		return nil
	}
	return json.NewDecoder(body).Decode(into)
}

// open returns the body of a successful answer.
func (c *Client) open(ctx context.Context, method, route string, send any) (io.ReadCloser, error) {
	var data []byte
	if send != nil {
		var err error
		if data, err = json.Marshal(send); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+controlPrefix+route, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(c.Username, c.Password)
	answer, err := c.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	// Real OpenCode answers these paths with its web app.
	if answer.StatusCode < http.StatusBadRequest && answer.Header.Get("Content-Type") != "text/html" {
		return answer.Body, nil
	}
	defer answer.Body.Close()
	var refused errorBody
	if json.NewDecoder(answer.Body).Decode(&refused) != nil || refused.Error == "" {
		return nil, fmt.Errorf("%s is not fakeopencode: it answered %s", c.URL, answer.Status)
	}
	return nil, errors.New(refused.Error)
}
