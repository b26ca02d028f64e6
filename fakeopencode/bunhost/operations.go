package bunhost

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/creachadair/jrpc2"
)

// operations are the calls of the 2.x context, each with the route that does the same.
// One without a route, or whose route the fake lacks, fails by name.
var operations = map[string]string{
	"session.list":        "GET /api/session",
	"session.create":      "POST /api/session",
	"session.get":         "GET /api/session/{sessionID}",
	"session.update":      "PATCH /api/session/{sessionID}",
	"session.remove":      "DELETE /api/session/{sessionID}",
	"session.context":     "GET /api/session/{sessionID}/context",
	"session.switchAgent": "POST /api/session/{sessionID}/agent",
	"session.switchModel": "POST /api/session/{sessionID}/model",
	"session.prompt":      "POST /api/session/{sessionID}/prompt",
	"session.generate":    "POST /api/session/{sessionID}/generate",
	"session.command":     "POST /api/session/{sessionID}/command",
	"session.compact":     "POST /api/session/{sessionID}/compact",
	"session.synthetic":   "POST /api/session/{sessionID}/synthetic",
	"session.interrupt":   "POST /api/session/{sessionID}/interrupt",
	"session.move":        "POST /api/session/{sessionID}/move",
	"session.wait":        "POST /api/experimental/session/{sessionID}/wait",

	"session.instructions.entry.list":   "GET /api/experimental/session/{sessionID}/instructions/entries",
	"session.instructions.entry.put":    "PUT /api/experimental/session/{sessionID}/instructions/entries/{key}",
	"session.instructions.entry.remove": "DELETE /api/experimental/session/{sessionID}/instructions/entries/{key}",

	"permission.assert": "POST /api/session/{sessionID}/permission?assert",
	"permission.list":   "GET /api/session/{sessionID}/permission",
	"permission.get":    "GET /api/session/{sessionID}/permission/{requestID}",
	"permission.reply":  "POST /api/session/{sessionID}/permission/{requestID}/reply",

	"agent.list": "GET /api/agent", "agent.get": "GET /api/agent/{agentID}",
	"model.list": "GET /api/model", "model.default": "GET /api/model/default",
	"provider.list": "GET /api/provider", "provider.get": "GET /api/provider/{providerID}",
	"command.list": "GET /api/command", "plugin.list": "GET /api/plugin", "mcp.list": "GET /api/mcp",
	"skill.list": "GET /api/skill", "reference.list": "GET /api/reference",
	"integration.list": "GET /api/integration", "vcs.get": "GET /api/vcs",
}

const unrouted = `credential.activate generate.text websearch.providers websearch.query
	experimental.terminal.read experimental.generate.text experimental.generate.image
	integration.get integration.connect.key integration.oauth.connect integration.command.connect
	integration.connection.active integration.connection.resolve vcs.base vcs.branch.list vcs.status vcs.diff
	worktree.list worktree.create worktree.remove worktree.refresh`

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func operationNames() []string {
	return append(slices.Sorted(maps.Keys(operations)), strings.Fields(unrouted)...)
}

type operationParams struct {
	Name  string                     `json:"name"`
	Input map[string]json.RawMessage `json:"input"`
}

// operation answers a call of the context as its route does, without the {data} around the value.
func (s *scope) operation(ctx context.Context, params operationParams) (any, error) {
	answer := httptest.NewRecorder()
	route, routed := operations[params.Name]
	if routed {
		s.host.Handler().ServeHTTP(answer, s.request(ctx, route, params.Input))
	}
	if !routed || answer.Code == http.StatusNotImplemented {
		text := "fakeopencode does not model ctx." + params.Name
		s.host.Note(text)
		return nil, jrpc2.Errorf(thrownCode, "%s", text)
	}
	if answer.Code >= http.StatusBadRequest {
		return nil, refusal(params.Name, answer)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(answer.Body.Bytes(), &fields); err != nil || len(fields) == 1 && fields["data"] != nil {
		return fields["data"], nil //nolint:nilerr // an empty body is an answer without a value
	}
	return fields, nil
}

// request puts each field of the input into the path, the query or the body.
func (s *scope) request(ctx context.Context, route string, input map[string]json.RawMessage) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	path = pathParameter.ReplaceAllStringFunc(path, func(blank string) string {
		name := strings.Trim(blank, "{}")
		defer delete(input, name)
		return url.PathEscape(cmp.Or(plain(input[name]), "undefined")) // an empty one would name another route
	})
	directory := s.host.Project().Directory
	path, fixed, _ := strings.Cut(path, "?")
	query, _ := url.ParseQuery(fixed) // the table above is well formed
	query.Set("location[directory]", directory)
	var body []byte
	if method == http.MethodGet {
		for name, value := range input {
			query.Set(name, plain(value))
		}
	} else {
		if route == operations["session.create"] && input["location"] == nil && input["parentID"] == nil {
			input["location"], _ = json.Marshal(map[string]string{"directory": directory})
		}
		body, _ = json.Marshal(input) // it was JSON a moment ago
	}
	request := httptest.NewRequestWithContext(ctx, method, path+"?"+query.Encode(), bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	return request
}

// plain is a JSON value as it is written in a URL.
func plain(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// refusal is a route's error as the context throws it: SessionNotFoundError becomes Session.NotFoundError.
func refusal(name string, answer *httptest.ResponseRecorder) error {
	body := struct {
		Tag     string `json:"_tag"`
		Message string `json:"message"`
	}{"Error", "ctx." + name + " failed: " + http.StatusText(answer.Code)}
	_ = json.Unmarshal(answer.Body.Bytes(), &body) // some errors have no body
	if kind, ok := strings.CutSuffix(body.Tag, "NotFoundError"); ok && kind != "" {
		body.Tag = kind + ".NotFoundError"
	}
	return jrpc2.Errorf(thrownCode, "%s", body.Message).WithData(map[string]string{"name": body.Tag, "_tag": body.Tag})
}
