// Package seat runs one connector: it starts OpenCode, joins the mesh, carries
// between them what package delivery decides, and takes it all down in order.
package seat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

const (
	// exitGrace is how long a server whose bridge has gone gets to show its exit code.
	exitGrace = 5 * time.Second
	// leaveLimit bounds each step that a feature adds to a stop.
	leaveLimit = 10 * time.Second
)

// errCleanStop is the cause of an end that is no failure.
var errCleanStop = errors.New("the seat was stopped")

// OpenCode is a way to run OpenCode.
type OpenCode interface {
	// Version returns what `opencode --version` prints.
	Version(ctx context.Context, settings *settings.Settings) (string, error)
	// Start starts the server with exactly that environment. It need not wait for it
	// to listen. The server outlives ctx, until its Stop.
	Start(ctx context.Context, settings *settings.Settings, env []string) (Server, error)
}

// A Server is a running OpenCode server.
type Server interface {
	URL() string
	// Ready is called at the end of the boot, for a TUI to attach to the seat's session.
	Ready(session string) error
	// Exited is closed when the server has ended. Err then says how: nil for code 0.
	Exited() <-chan struct{}
	Err() error
	// Stop ends the server and waits until it has ended.
	Stop()
}

// Config is all that a seat needs. No field is optional.
type Config struct {
	Settings       *settings.Settings
	OpenCode       OpenCode
	Dial           host.Dial
	Listen         func(network, address string) (net.Listener, error)
	Stdout, Stderr io.Writer
	Log            *slog.Logger
}

// A Seat is what features build on.
type Seat struct {
	Config
	Host *host.Host
	// Mesh is nil for a seat without one.
	Mesh *mesh.Link

	link    *bridge.Link
	courier *courier
	server  Server

	// ending is done once a stop has begun, and has the reason as its cause.
	ending context.Context
	end    context.CancelCauseFunc
	// life is done near the end of that stop, after the steps in leaving.
	life    context.Context
	die     context.CancelFunc
	running sync.WaitGroup
	leaving []func(context.Context)
}

// Run runs a seat until it ends. It calls extend before the server starts.
func Run(ctx context.Context, config Config, extend func(*Seat)) error {
	s := &Seat{Config: config}
	s.ending, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	s.life, s.die = context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { s.End(nil) })()

	err := s.assemble()
	if err == nil {
		extend(s)
		err = s.boot()
	}
	if err != nil {
		s.End(err)
	}
	<-s.ending.Done()
	s.tearDown()
	if cause := context.Cause(s.ending); !errors.Is(cause, errCleanStop) {
		return cause
	}
	return nil
}

// End begins the stop, and returns at once. The first reason stands; nil is a clean stop.
func (s *Seat) End(reason error) {
	if reason == nil {
		reason = errCleanStop
	}
	s.end(reason)
}

// Go runs f until the seat has left the mesh, and has the stop wait for it. Call it
// before the stop begins, or from a function that it runs.
func (s *Seat) Go(f func(context.Context)) {
	s.running.Go(func() { f(s.life) })
}

// OnLeave adds a step to the stop, before the server starts. It comes after the seat
// has gone offline, while the mesh link and the server still work.
func (s *Seat) OnLeave(step func(context.Context)) { s.leaving = append(s.leaving, step) }

// assemble makes the seat's parts, and starts none of them.
func (s *Seat) assemble() error {
	printed, err := s.OpenCode.Version(s.ending, s.Settings)
	if err != nil {
		return err
	}
	line, err := settings.LineOf(printed)
	if err != nil {
		return err
	}
	listener, err := s.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("listen for OpenCode's plugin: %w", err)
	}
	s.link = bridge.NewLink(listener)
	s.Host = host.New(host.Config{
		Line: line, Version: strings.TrimPrefix(strings.TrimSpace(printed), "opencode v"),
		Model: s.Settings.OpenCode.Model, Variant: s.Settings.OpenCode.Variant,
		Secrets:  []string{settings.PasswordVariable, bridge.TokenVariable},
		Stopping: s.ending.Done(), Link: s.link, Log: s.Log,
	})
	s.Host.SetPersona(s.Settings.Persona)
	if s.Settings.Mesh {
		s.courier = newCourier(s)
		s.Mesh = s.courier.mesh
	}
	return nil
}

// watch ends the seat when its server does.
func (s *Seat) watch(context.Context) {
	select {
	case <-s.ending.Done():
		return
	case <-s.server.Exited():
	case <-s.link.Down():
		select {
		case <-s.server.Exited():
		case <-time.After(exitGrace):
			s.End(errors.New("the link to OpenCode's plugin has broken"))
			return
		}
	}
	s.End(s.server.Err())
}

func (s *Seat) tearDown() {
	if s.courier != nil {
		s.courier.stop()
		s.Mesh.Depart()
	}
	for _, step := range s.leaving {
		ctx, cancel := context.WithTimeout(s.life, leaveLimit)
		step(ctx)
		cancel()
	}
	s.die()
	// The server goes before the bridge, whose loss it would take for the seat's death.
	if s.server != nil {
		s.server.Stop()
	}
	if s.Host != nil {
		s.Host.Close()
	}
	s.running.Wait()
}
