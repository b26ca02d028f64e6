// Package v2 is the dialect of OpenCode 2.x: its routes, events and hooks over the
// session engine.
package v2

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// Dialect is one 2.x server.
type Dialect struct {
	*engine.Engine
	credentials api.Credentials
	projects    []*project
	forms       []*form
	shells      []*shellInfo
	endedShells []*shellInfo
	// early is set for a release before 2.2, which lacks a few keys and operations.
	early bool
}

// New makes the engine speak 2.x, and returns the handler of its routes.
func New(e *engine.Engine, credentials api.Credentials) http.Handler {
	d := &Dialect{Engine: e, credentials: credentials, early: strings.HasPrefix(e.Version, "2.0.") || strings.HasPrefix(e.Version, "2.1.")}
	e.Dialect, e.Interleaves, e.OnReset = d, true, func() { d.forms = nil }
	return api.WithCORS(api.Serve(table(), d, e.Director))
}

// Screen implements [api.Dialect]. Outside /api there is only the web app, which needs
// no password.
func (d *Dialect) Screen(call *api.Call) *api.Answer {
	// The router takes //api/session for /api/session, so the password must guard both.
	inAPI := strings.HasPrefix(api.RoutedPath(call.Request)+"/", "/api/") || call.URL.Path == "/openapi.json"
	switch {
	case inAPI && !d.credentials.Allow(call.Request):
		return api.Unauthorized(api.Tagged(http.StatusUnauthorized, "UnauthorizedError", "Authentication required").Body)
	case call.Point.Alias == control.AliasEnvironment && d.Strikes(control.NoEnvironmentRoute, call.Point):
		return &api.Answer{Status: http.StatusNotFound}
	case call.Point.Name != "" && (!d.early || !since22(call.Point.Name)):
		return nil
	case call.URL.Path == "/openapi.json":
		return api.NotModelled("the OpenAPI document")
	case inAPI:
		return &api.Answer{Status: http.StatusNotFound}
	case call.Method == http.MethodGet || call.Method == http.MethodHead:
		page := api.WebApp()
		page.Header.Set("Cache-Control", "no-cache")
		return page
	}
	return &api.Answer{Status: http.StatusMethodNotAllowed}
}

// Crashed implements [api.Dialect].
func (d *Dialect) Crashed(err error) *api.Answer {
	d.Ref(err)
	return &api.Answer{Status: http.StatusInternalServerError}
}

type handler = api.Handler[*Dialect]

// data is the envelope of most answers.
type data struct {
	Location *locationRef `json:"location,omitempty"`
	Data     any          `json:"data"`
}

// inSession serves a route of a session that has no body.
func inSession(serve func(*Dialect, *api.Call, *engine.Session) (any, error)) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		s, err := d.session(call)
		if err != nil {
			return nil, err
		}
		return serve(d, call, s)
	}
}

// withBody serves a route of a session that has a body of type T.
func withBody[T any](serve func(*Dialect, *api.Call, *engine.Session, T) (any, error)) handler {
	return inSession(func(d *Dialect, call *api.Call, s *engine.Session) (any, error) {
		sent, err := body[T](call)
		if err != nil {
			return nil, err
		}
		return serve(d, call, s, sent)
	})
}

// bodyFirst is withBody for a route that refuses a bad body before an unknown session.
func bodyFirst[T any](serve func(*Dialect, *api.Call, *engine.Session, T) (any, error)) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		_, badID := param(call, "sessionID", "ses")
		sent, badBody := body[T](call)
		s, unknown := d.session(call)
		if err := cmp.Or(badID, badBody, unknown); err != nil {
			return nil, err
		}
		return serve(d, call, s, sent)
	}
}

// located makes a session's route start the load of that session's location.
func located(serve handler) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		if _, err := d.locate(call); err != nil {
			return nil, err
		}
		return serve(d, call)
	}
}

func (d *Dialect) locate(call *api.Call) (*engine.Instance, error) {
	if _, err := param(call, "sessionID", "ses"); err != nil {
		return nil, badField("sessionID", "Invalid session ID")
	}
	s, err := d.session(call)
	if err != nil {
		return nil, err
	}
	return d.open(call, s.Directory, false)
}

func (d *Dialect) session(call *api.Call) (*engine.Session, error) {
	id, err := param(call, "sessionID", "ses")
	if err != nil {
		return nil, err
	}
	if s := d.Session(id); s != nil {
		return s, nil
	}
	return nil, sessionNotFound(id)
}
