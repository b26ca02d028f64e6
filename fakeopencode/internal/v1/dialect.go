// Package v1 is the dialect of OpenCode 1.x: its routes, events and hooks over the
// session engine.
package v1

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// Dialect is one 1.x server.
type Dialect struct {
	*engine.Engine
	credentials api.Credentials
	started     time.Time
	// busy holds the sessions that have a turn, which a deleted one can too.
	busy           map[string]*engine.Session
	questions      []*questionRequest
	savedApprovals []savedApproval
	cataloged      []string
	ownCalls       int
}

// New makes the engine speak 1.x, and returns the handler of its routes.
func New(e *engine.Engine, credentials api.Credentials) http.Handler {
	d := &Dialect{Engine: e, credentials: credentials, started: time.Now(), busy: map[string]*engine.Session{}}
	e.Dialect, e.OnReset = d, func() { d.questions, d.savedApprovals = nil, nil }
	return api.WithCORS(api.Serve(table(), d, e.Director))
}

// Screen implements [api.Dialect]. Whatever is no route is the web app, and so is any HEAD.
func (d *Dialect) Screen(call *api.Call) *api.Answer {
	switch allowed := d.credentials.Allow(call.Request); {
	case allowed && call.URL.Path == "/doc":
		return api.NotModelled("the OpenAPI document")
	case allowed && (call.Point.Name == "" || call.Method == http.MethodHead):
		return api.WebApp()
	case allowed:
		return nil
	case strings.HasPrefix(call.Point.Name, "v2."):
		return api.Unauthorized(api.Tagged(http.StatusUnauthorized, "UnauthorizedError", "Authentication required").Body)
	default:
		return api.Unauthorized(nil)
	}
}

// directory is the instance that a request asks for.
func (d *Dialect) directory(call *api.Call) string {
	return config.Resolve(d.Source.Directory, cmp.Or(call.URL.Query().Get("directory"), call.DirectoryHeader()))
}

// open loads a directory and waits for its plugins.
func (d *Dialect) open(call *api.Call, directory string) (*engine.Instance, error) {
	in := d.Open(directory)
	if !in.Await(call.Context(), call.Method+" "+call.URL.Path) {
		return nil, context.Canceled
	}
	if in.ConfigErr != nil {
		return nil, &api.Answer{Status: http.StatusBadRequest, Body: in.ConfigErr}
	}
	return in, nil
}

type handler = api.Handler[*Dialect]

// session returns the path's session, or nil, and the instance that serves the
// request: the session's own, or else the one that the request names.
func (d *Dialect) session(call *api.Call) (*engine.Session, *engine.Instance, error) {
	if err := checkIDs(call); err != nil {
		return nil, nil, err
	}
	id, directory := call.Vars["sessionID"], d.directory(call)
	if s := d.Session(id); s != nil {
		directory = s.Directory
	}
	in, err := d.open(call, directory)
	return d.Session(id), in, err
}

// inInstance serves a route of a directory.
func inInstance(serve func(*Dialect, *api.Call, *engine.Instance) (any, error)) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		_, in, err := d.session(call)
		if err != nil {
			return nil, err
		}
		return serve(d, call, in)
	}
}

// toInstance is [inInstance] for a route with a body.
func toInstance[T any](serve func(*Dialect, *api.Call, *engine.Instance, T) (any, error)) handler {
	return inInstance(func(d *Dialect, call *api.Call, in *engine.Instance) (any, error) {
		sent, err := body[T](call)
		if err != nil {
			return nil, err
		}
		return serve(d, call, in, sent)
	})
}

// inSession serves a route of a session.
func inSession(serve func(*Dialect, *api.Call, *engine.Session) (any, error)) handler {
	return inInstance(func(d *Dialect, call *api.Call, _ *engine.Instance) (any, error) {
		if s := d.Session(call.Vars["sessionID"]); s != nil {
			return serve(d, call, s)
		}
		return nil, sessionNotFound(call.Vars["sessionID"])
	})
}

// toSession is [inSession] for a route with a body, which is checked first.
func toSession[T any](serve func(*Dialect, *api.Call, *engine.Session, T) (any, error)) handler {
	return toInstance(func(d *Dialect, call *api.Call, _ *engine.Instance, sent T) (any, error) {
		if s := d.Session(call.Vars["sessionID"]); s != nil {
			return serve(d, call, s, sent)
		}
		return nil, sessionNotFound(call.Vars["sessionID"])
	})
}
