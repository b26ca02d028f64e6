// Package v1 is the dialect of OpenCode 1.x: its routes, events and hooks over the
// session engine.
package v1

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"path/filepath"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// Dialect is one 1.x server.
type Dialect struct {
	*engine.Engine
	credentials api.Credentials
}

// New makes the engine speak 1.x, and returns the handler of its routes.
func New(e *engine.Engine, credentials api.Credentials) http.Handler {
	d := &Dialect{Engine: e, credentials: credentials}
	e.Dialect = d
	return api.Serve(table(), d, e.Director)
}

// Screen implements [api.Dialect]. Whatever is no route is the web app.
func (d *Dialect) Screen(call *api.Call) *api.Answer {
	switch {
	case !d.credentials.Allow(call.Request):
		return api.Unauthorized(nil)
	case call.Point.Name == "":
		return api.WebApp()
	}
	return nil
}

// directory is the instance that a request asks for.
func (d *Dialect) directory(call *api.Call) string {
	header := call.Header.Get("X-Opencode-Directory")
	if decoded, err := url.PathUnescape(header); err == nil {
		header = decoded
	}
	directory := cmp.Or(call.URL.Query().Get("directory"), header)
	if filepath.IsAbs(directory) {
		return filepath.Clean(directory)
	}
	return filepath.Join(d.Source.Directory, directory)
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

// inInstance serves a route of the directory that the request names.
func inInstance(serve func(*Dialect, *api.Call, *engine.Instance) (any, error)) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		in, err := d.open(call, d.directory(call))
		if err != nil {
			return nil, err
		}
		return serve(d, call, in)
	}
}

// inSession serves a route of a session, in the session's own directory.
func inSession(serve func(*Dialect, *api.Call, *engine.Session) (any, error)) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		s, _, err := d.session(call)
		if err != nil {
			return nil, err
		}
		if s == nil {
			return nil, notFound("Session not found: " + call.Vars["sessionID"])
		}
		return serve(d, call, s)
	}
}

// session returns the path's session, or nil, and the instance that serves the request.
func (d *Dialect) session(call *api.Call) (*engine.Session, *engine.Instance, error) {
	id, directory := call.Vars["sessionID"], d.directory(call)
	if err := checkSessionID(id); err != nil {
		return nil, nil, err
	}
	if s := d.Session(id); s != nil {
		directory = s.Directory
	}
	in, err := d.open(call, directory)
	return d.Session(id), in, err
}
