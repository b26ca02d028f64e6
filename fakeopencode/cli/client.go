package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// client talks to a server of either line, fake or real.
type client struct {
	line           int
	url            string
	user, password string
	directory      string // "" for the server's own
}

// open sends a request and returns the body of a successful answer.
func (c *client) open(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.url, "/")+path, &content)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(c.user, c.password)
	request.Header.Set("Content-Type", "application/json")
	if c.directory != "" {
		request.Header.Set("X-Opencode-Directory", url.PathEscape(c.directory))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // the status says enough without it
		return nil, fmt.Errorf("%s %s: %s %s", method, path, response.Status, bytes.TrimSpace(reason))
	}
	return response.Body, nil
}

// do sends a request and decodes its answer into result, unless that is nil.
func (c *client) do(ctx context.Context, method, path string, body, result any) error {
	answer, err := c.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if result == nil {
		_, err := io.Copy(io.Discard, answer)
		return err
	}
	if c.line == 2 {
		result = &struct{ Data any }{result}
	}
	if err := json.NewDecoder(answer).Decode(result); err != nil {
		return fmt.Errorf("%s %s: not an answer of OpenCode %d.x: %w", method, path, c.line, err)
	}
	return nil
}

func (c *client) pick(v1, v2 string) string {
	if c.line == 1 {
		return v1
	}
	return v2
}

func (c *client) sessions() string { return c.pick("/session", "/api/session") }

func (c *client) createSession(ctx context.Context) (id string, err error) {
	var created struct{ ID string }
	err = c.do(ctx, "POST", c.sessions(), struct{}{}, &created)
	return created.ID, err
}

// submission is the route below the session, and the body, for a prompt or a slash command.
func (c *client) submission(line string, flags tuiFlags) (route string, body map[string]any) {
	command, isCommand := strings.CutPrefix(line, "/")
	name, arguments, _ := strings.Cut(command, " ")
	switch {
	case c.line == 2 && isCommand:
		return "/command", map[string]any{"name": name, "text": arguments}
	case c.line == 2:
		return "/prompt", map[string]any{"text": line}
	case isCommand:
		route, body = "/command", map[string]any{"command": name, "arguments": arguments}
	default:
		route, body = "/message", map[string]any{"parts": []map[string]string{{"type": "text", "text": line}}}
		if provider, model, ok := strings.Cut(flags.model, "/"); ok {
			body["model"] = map[string]string{"providerID": provider, "modelID": model}
		}
	}
	if flags.agent != "" {
		body["agent"] = flags.agent
	}
	return route, body
}
