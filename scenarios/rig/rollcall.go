package rig

import (
	"bytes"
	"context"
	"net"
	"sync"
)

// RollCall returns once each connected seat has read all that the broker has sent it, the
// broker has read all that the seat had sent by then, and the history has all that a fake
// host has done. A seat that does not answer within the world's slack is passed over.
func (w *World) RollCall() {
	ctx, cancel := context.WithTimeout(w.ctx, w.Slack)
	defer cancel()
	w.clock.rollCall(ctx)
}

// ping asks each connection's client for a PONG, which every NATS client gives.
// The broker ignores one that it did not ask for.
func (l *Link) ping(ctx context.Context) {
	for _, conn := range l.connections() {
		answered := conn.pings.expect()
		if answered == nil {
			continue
		}
		l.world.Go(func() { _, _ = conn.client.Write([]byte("PING\r\n")) }) // a failure drops the connection
		select {
		case <-answered:
		case <-conn.dropped:
		case <-ctx.Done():
		}
	}
}

// pings pairs a client's PONGs with the PINGs that it was sent, the broker's own included.
type pings struct {
	mu sync.Mutex
	// loggedIn is set once the client has had its first PONG. Until then it accepts no PING.
	loggedIn bool
	waiting  []chan struct{}
}

// expect counts a PING that is about to be sent, and returns what its PONG will close.
// It returns nil while none may be sent.
func (p *pings) expect() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.loggedIn {
		return nil
	}
	p.waiting = append(p.waiting, make(chan struct{}))
	return p.waiting[len(p.waiting)-1]
}

// allow takes note of a PONG that has reached the client.
func (p *pings) allow() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.loggedIn = true
}

// answer takes note of a PONG from the client.
func (p *pings) answer() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.waiting) > 0 {
		close(p.waiting[0])
		p.waiting = p.waiting[1:]
	}
}

// forward writes a packet to one side. The broker's side has no buffer, so once
// it has taken a PONG, it has dealt with all that came before.
func (c *linkConn) forward(to net.Conn, p Packet) {
	toClient := to == c.client
	if toClient && bytes.HasPrefix(p.raw, []byte("PING")) {
		c.pings.expect()
	}
	_, _ = to.Write(p.raw)
	if isPong := bytes.HasPrefix(p.raw, []byte("PONG")); isPong && toClient {
		c.pings.allow()
	} else if isPong {
		c.pings.answer()
	}
}
