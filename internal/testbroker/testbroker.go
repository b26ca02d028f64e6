// Package testbroker gives a package's tests a real NATS broker under virtual
// time, behind a link that can be cut or stalled.
package testbroker

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/internal/pipenet"
)

const address = "127.0.0.1:4222"

// URL is where Dial finds the broker.
const URL = "nats://" + address

// Broker is a broker with JetStream and no streams.
type Broker struct {
	// Conn and JS are the test's own connection, which no cut touches.
	Conn *nats.Conn
	JS   jetstream.JetStream

	t       *testing.T
	options server.Options
	server  *server.Server
	network pipenet.Network

	mu      sync.Mutex
	cut     bool
	sockets []*stallable
}

// Run runs a test in a synctest bubble that has a broker.
func Run(t *testing.T, test func(*testing.T, *Broker)) {
	t.Helper()
	// nats.go pools timers, and one from an earlier bubble is fatal.
	runtime.GC()
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		b := &Broker{t: t, options: server.Options{DontListen: true, JetStream: true, NoSigs: true, StoreDir: t.TempDir()}}
		listener, err := b.network.Listen("tcp", address)
		b.check(err)
		b.start()
		go b.serve(listener)
		t.Cleanup(func() {
			_ = listener.Close()
			b.stop()
		})
		test(t, b)
	})
}

func (b *Broker) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *Broker) start() {
	broker, err := server.NewServer(b.options.Clone())
	b.check(err)
	broker.Start()
	b.mu.Lock()
	b.server = broker
	b.mu.Unlock()
	b.Conn, err = nats.Connect("", nats.InProcessServer(broker), nats.NoReconnect(), nats.Token(b.options.Authorization))
	b.check(err)
	b.JS, err = jetstream.New(b.Conn)
	b.check(err)
}

func (b *Broker) stop() {
	b.Cut()
	b.Conn.Close()
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// Restart replaces the broker with one whose options change has adjusted.
func (b *Broker) Restart(change func(*server.Options)) {
	b.stop()
	time.Sleep(time.Second)
	change(&b.options)
	b.start()
	b.Mend()
}

func (b *Broker) serve(listener net.Listener) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		b.mu.Lock()
		broker := b.server
		b.mu.Unlock()
		far, err := broker.InProcessConn()
		if err != nil {
			_ = near.Close()
			continue
		}
		go forward(near, far)
		go forward(far, near)
	}
}

func forward(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

// Dial is the dialer for the code under test.
func (b *Broker) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cut {
		return nil, errors.New("the link is cut")
	}
	socket, err := b.network.Dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	b.sockets = append(b.sockets, &stallable{Conn: socket})
	return b.sockets[len(b.sockets)-1], nil
}

// Cut closes what Dial has opened, and fails it until Mend.
func (b *Broker) Cut() {
	b.mu.Lock()
	b.cut = true
	for _, socket := range b.sockets {
		_ = socket.Close()
	}
	b.sockets = nil
	b.mu.Unlock()
	synctest.Wait()
}

// Mend lets Dial succeed again.
func (b *Broker) Mend() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cut = false
}

// Stall makes the open connections swallow what is written to them.
func (b *Broker) Stall() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, socket := range b.sockets {
		socket.stalled.Store(true)
	}
}

type stallable struct {
	net.Conn
	stalled atomic.Bool
}

func (s *stallable) Write(data []byte) (int, error) {
	if s.stalled.Load() {
		return len(data), nil
	}
	return s.Conn.Write(data)
}
