// Package fakeopencode is a fake OpenCode server for tests. It speaks the HTTP API of
// OpenCode 1.x or 2.x, with the real order of events, and needs no model, key or
// network.
//
// [Start] works with no options. Package script says what the model does, package
// control holds stages and injects faults, and package plugin loads plugins written
// in Go. A server on an in-memory listener can run in a testing/synctest bubble.
package fakeopencode

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	v1 "github.com/seatcheck/seatcheck/fakeopencode/internal/v1"
	v2 "github.com/seatcheck/seatcheck/fakeopencode/internal/v2"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// A Server is a running fake.
type Server struct {
	controls

	engine      *engine.Engine
	credentials api.Credentials
	handler     http.Handler
	http        *http.Server
	listener    net.Listener
	stop        context.CancelFunc
	// script is the one loaded last, and model the option that overrides its rules.
	script *script.Script
	model  script.Model
	// commands is held for reading while a real command runs.
	commands sync.RWMutex
}

// controls is the part of [control.Control] that needs no session.
type controls interface {
	Hold(ctx context.Context, gate control.Gate) (int, error)
	Open(ctx context.Context, gate int) error
	Parked(ctx context.Context) ([]control.Parked, error)
	Wait(ctx context.Context, match control.Match) (control.Parked, error)
	Release(ctx context.Context, parked int, verdict control.Verdict) error
	Inject(ctx context.Context, fault control.Fault) error
	Heal(ctx context.Context, name control.FaultName) error
	Journal(ctx context.Context, after int) ([]control.Entry, error)
	Follow(ctx context.Context, after int, each func(control.Entry)) error
}

var _ control.Control = (*Server)(nil)

// Start starts a server. The caller must Close it.
func Start(options Options) (*Server, error) {
	line, err := options.complete()
	if err != nil {
		return nil, err
	}
	life, stop := context.WithCancel(context.Background())
	d := director.New(life, options.Observe)
	s := &Server{controls: d, credentials: options.credentials(line), listener: options.Listener, stop: stop, model: options.Model}
	s.engine = engine.New(d, options.settings(line, s.runCommand))

	dialect := v2.New
	if line == 1 {
		dialect = v1.New
	}
	routes := dialect(s.engine, s.credentials)
	s.engine.Handler = api.Trusted(routes)
	s.handler = s.withControlRoutes(api.AllowOrigins(options.Origins, routes))
	s.http = &http.Server{Handler: s.handler, ReadHeaderTimeout: time.Minute}
	if err := s.Load(life, options.Script); err != nil {
		s.Close()
		return nil, err
	}
	go s.http.Serve(s.listener) //nolint:errcheck // It ends when Close closes the listener.
	return s, nil
}

// URL is the server's address, such as http://127.0.0.1:4096.
func (s *Server) URL() string { return s.engine.URL }

// Password is what the server asks for, or empty if it asks for none.
func (s *Server) Password() string { return s.credentials.Password }

// Handler serves the same routes as the listener.
func (s *Server) Handler() http.Handler { return s.handler }

// Load makes a script answer from now on, and sets its gates and faults.
func (s *Server) Load(ctx context.Context, loaded *script.Script) error {
	model, err := loaded.Model()
	if err != nil {
		return err
	}
	s.engine.Lock()
	if s.model != nil && len(loaded.Rules) == 0 && loaded.Remote == "" {
		model = s.model
	}
	s.script, s.engine.Model, s.engine.UserShell = loaded, model, loaded.UserShell
	s.engine.Unlock()
	for _, gate := range loaded.Gates {
		if _, err := s.Hold(ctx, gate); err != nil {
			return err
		}
	}
	for _, fault := range loaded.Faults {
		if err := s.Inject(ctx, fault); err != nil {
			return err
		}
	}
	return nil
}

// ReplayEnd implements [control.Control].
func (s *Server) ReplayEnd(_ context.Context, session string) error {
	s.engine.Lock()
	defer s.engine.Unlock()
	return s.engine.ReplayEnd(session)
}

// Reset implements [control.Control]. The script that was loaded last starts over.
func (s *Server) Reset(ctx context.Context) error {
	s.engine.Lock()
	s.engine.Reset()
	s.engine.Clear()
	loaded := s.script
	s.engine.Unlock()
	return s.Load(ctx, loaded)
}

// Shutdown stops the server as SIGTERM stops OpenCode: streams are cut with no closing
// event, and 2.x then awaits its plugins' cleanups. It returns ctx's error if they
// outlast it.
func (s *Server) Shutdown(ctx context.Context) error {
	defer s.Close()
	s.http.Close()
	if s.engine.Line == 1 {
		return nil
	}
	return s.Dispose(ctx)
}

// Dispose unloads every directory and awaits its plugins' cleanups, without an event.
func (s *Server) Dispose(ctx context.Context) error {
	s.engine.Lock()
	defer s.engine.Unlock()
	for _, in := range s.engine.Instances() {
		in.Dispose(ctx)
	}
	return ctx.Err()
}

// Close stops the server as a kill would, with no event and no cleanup. Commands that
// it started are ended.
func (s *Server) Close() error {
	s.stop()
	s.listener.Close() // Serve may not have taken it over yet.
	s.http.Close()
	s.commands.Lock()
	defer s.commands.Unlock()
	return nil
}
