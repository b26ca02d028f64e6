// Package pipenet is a network that lives in memory. Nothing in it waits on
// the kernel, so it can be used inside a testing/synctest bubble.
package pipenet

import (
	"context"
	"net"
	"strconv"
	"sync"
	"syscall"

	"google.golang.org/grpc/test/bufconn"
)

const (
	// bufferSize lets a writer that holds a lock go on without its reader,
	// as it would on a socket. It is small because each connection allocates two.
	bufferSize = 16 << 10
	firstPort  = 49152
)

// Network connects dialers to listeners by address. The zero value is ready.
type Network struct {
	mu        sync.Mutex
	listeners map[address]*listener
	picked    int
}

type address struct{ network, name string }

func (a address) Network() string { return a.network }
func (a address) String() string  { return a.name }

type listener struct {
	*bufconn.Listener
	owner   *Network
	address address
}

// Listen is like [net.Listen]. Port 0 picks a port that is not in use.
func (n *Network) Listen(network, name string) (net.Listener, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if host, port, _ := net.SplitHostPort(name); port == "0" {
		name = net.JoinHostPort(host, strconv.Itoa(firstPort+n.picked))
		n.picked++
	}
	at := address{network, name}
	if n.listeners[at] != nil {
		return nil, &net.OpError{Op: "listen", Net: network, Addr: at, Err: syscall.EADDRINUSE}
	}
	if n.listeners == nil {
		n.listeners = map[address]*listener{}
	}
	l := &listener{Listener: bufconn.Listen(bufferSize), owner: n, address: at}
	n.listeners[at] = l
	return l, nil
}

// Dial is like [net.Dialer.DialContext].
func (n *Network) Dial(ctx context.Context, network, name string) (net.Conn, error) {
	at := address{network, name}
	n.mu.Lock()
	l := n.listeners[at]
	n.mu.Unlock()
	if l == nil {
		return nil, &net.OpError{Op: "dial", Net: network, Addr: at, Err: syscall.ECONNREFUSED}
	}
	return mended(l.DialContext(ctx))
}

func (l *listener) Accept() (net.Conn, error) { return mended(l.Listener.Accept()) }

func (l *listener) Addr() net.Addr { return l.address }

func (l *listener) Close() error {
	l.owner.mu.Lock()
	defer l.owner.mu.Unlock()
	if l.owner.listeners[l.address] == l {
		delete(l.owner.listeners, l.address)
	}
	return l.Listener.Close()
}
