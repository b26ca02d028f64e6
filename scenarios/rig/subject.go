package rig

import (
	"context"
	"io"
	"net"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// Subject is the connector under test, together with the host that the tier gives it.
type Subject interface {
	// Start starts a seat and returns without waiting for it. Its error means that nothing
	// could run; with [errors.ErrUnsupported] the scenario is skipped.
	Start(ctx context.Context, launch Launch) (Process, error)
}

// Launch is one start of a seat.
type Launch struct {
	SeatSpec
	// Environ holds Cotal's variables and the spec's own. The subject adds PATH, HOME and what its host needs.
	Environ []string
	// Dir is the seat's scratch folder, the same at each restart.
	Dir string
	// Scratch is the world's folder, which holds Dir.
	Scratch string
	Network Network
	// Model answers the host's model calls.
	Model script.Model
	// Stdout must get the seat's [cotal-serve] line, which tells the rig where the host is.
	Stdout, Stderr io.Writer
	// Hosted is to be called once a fake host can be controlled. The virtual
	// tier calls it before the seat first talks to the fake.
	Hosted func(control.Control)
	// Observe is to be called with each journal entry in the virtual tier. In the
	// process tier the rig follows the journal itself.
	Observe func(control.Entry)
}

// Process is a running seat with all that it started.
type Process interface {
	// Terminate asks for a clean stop, as SIGTERM does, and does not wait.
	Terminate()
	// Kill ends the seat and its host with no chance to clean up. Nothing is left when it returns.
	Kill()
	// Wait returns the exit code once the seat has ended.
	Wait() int
}

// Network is loopback, or memory in the virtual tier.
type Network interface {
	Listen(network, address string) (net.Listener, error)
	Dial(ctx context.Context, network, address string) (net.Conn, error)
}

type loopback struct{}

func newLoopback() Network { return loopback{} }

func (loopback) Listen(network, address string) (net.Listener, error) {
	return net.Listen(network, address)
}

func (loopback) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}
