package rig

import (
	"bufio"
	"crypto/tls"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Link carries one client's connections to the broker, and can be cut. The
// history's deliveries, renewals and acks are read here: consumer info shows
// no renewals, and a subscriber would keep a dead seat's pull requests alive.
type Link struct {
	world    *World
	name     string
	listener net.Listener
	tap      *tap

	mu      sync.Mutex
	cut     bool
	tries   int
	tls     *tls.Config
	conns   []*linkConn
	rules   []*rule
	muffled map[string]bool
}

// linkConn is one connection through the link.
type linkConn struct {
	client, broker net.Conn
	bound          map[string]bool
	dropped        chan struct{}
	pings          pings
}

// A rule loses the publishes that it matches, or only their answers.
type rule struct {
	matches    func(Packet) bool
	answerOnly bool
}

// newLink makes the link of a seat, or with none, of one of the rig's own clients.
func (w *World) newLink(name string, seat *Seat) *Link {
	l := &Link{world: w, name: name, tap: newTap(w, name, seat), muffled: map[string]bool{}}
	l.listener = must(w.Network.Listen("tcp", "127.0.0.1:0"))
	w.Go(l.accept)
	w.Defer(func() {
		_ = l.listener.Close()
		l.sever(true)
	})
	return l
}

// Address is the host and port at which the client finds the broker.
func (l *Link) Address() string { return l.listener.Addr().String() }

// Cut drops the link's connections, and refuses new ones until it is mended.
func (l *Link) Cut() {
	l.world.Record(history.Entry{Kind: history.LinkCut, Seat: l.name})
	l.sever(true)
	l.world.Settle()
}

// Mend undoes [Link.Cut], [Link.Lose] and [Link.LoseAnswers].
func (l *Link) Mend() {
	l.mu.Lock()
	broken := l.cut || len(l.rules) > 0
	l.cut, l.rules = false, nil
	l.mu.Unlock()
	if broken {
		l.world.Record(history.Entry{Kind: history.LinkMended, Seat: l.name})
	}
}

// IsCut reports whether the link is cut.
func (l *Link) IsCut() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cut
}

// Tries counts the client's attempts to connect, those that a cut has refused too.
func (l *Link) Tries() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tries
}

// Lose keeps the client's publishes that match from the broker, in silence.
// Matches is called for one publish at a time, and must not use the link.
func (l *Link) Lose(matches func(Packet) bool) { l.addRule(&rule{matches: matches}) }

// LoseAnswers lets the publishes that match take effect, and keeps their answers from the client.
func (l *Link) LoseAnswers(matches func(Packet) bool) {
	l.addRule(&rule{matches: matches, answerOnly: true})
}

func (l *Link) recordLoss() {
	l.world.Record(history.Entry{Kind: history.Fault, Seat: l.name, Detail: "lossy-link", Withheld: history.BrokerCalls})
}

func (l *Link) addRule(r *rule) {
	l.recordLoss()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rules = append(l.rules, r)
}

func (l *Link) sever(cut bool) {
	l.mu.Lock()
	l.cut = l.cut || cut
	l.mu.Unlock()
	for _, conn := range l.connections() {
		l.drop(conn)
	}
}

func (l *Link) connections() []*linkConn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.conns)
}

// drain waits until all that a client wrote before it ended has crossed the link.
// A connection that outlives the client, in a process that it left behind, is not waited out.
func (l *Link) drain() {
	for _, conn := range l.connections() {
		select {
		case <-conn.dropped:
		case <-time.After(l.world.Slack):
		}
	}
}

func (l *Link) drop(conn *linkConn) {
	l.mu.Lock()
	if i := slices.Index(l.conns, conn); i >= 0 {
		defer close(conn.dropped)
		if l.conns = slices.Delete(l.conns, i, i+1); len(l.conns) == 0 {
			l.world.Record(history.Entry{Kind: history.LinkDown, Seat: l.name})
		}
	}
	l.mu.Unlock()
	_ = conn.client.Close()
	_ = conn.broker.Close()
}

func (l *Link) accept() {
	for {
		client, err := l.listener.Accept()
		if err != nil {
			return
		}
		if conn := l.connect(client); conn != nil {
			l.world.Go(func() { l.pump(conn, conn.client, conn.broker) })
			l.world.Go(func() { l.pump(conn, conn.broker, conn.client) })
		} else {
			_ = client.Close()
		}
	}
}

func (l *Link) connect(client net.Conn) *linkConn {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tries++; l.cut {
		l.world.recorder.Wake()
		return nil
	}
	broker, err := l.world.Broker.dial()
	if err != nil {
		return nil
	}
	if l.tls != nil {
		client = upgrade(client, l.tls)
	}
	conn := &linkConn{client: client, broker: broker, bound: map[string]bool{}, dropped: make(chan struct{})}
	l.conns = append(l.conns, conn)
	l.world.Record(history.Entry{Kind: history.LinkUp, Seat: l.name})
	return conn
}

// pump forwards one direction. It goes on after a failed write, so that a client's
// last words still reach the broker when an answer finds the client gone.
func (l *Link) pump(conn *linkConn, from, to net.Conn) {
	defer l.drop(conn)
	reader := bufio.NewReader(from)
	for {
		packet, err := readPacket(reader)
		if err != nil {
			return
		}
		if l.passes(conn, packet) {
			conn.forward(to, packet)
		}
	}
}

// passes decides a packet's fate, and records it before the far side can answer it.
func (l *Link) passes(conn *linkConn, p Packet) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.conns, conn) {
		return false
	}
	if p.Op == "MSG" && l.muffled[p.Subject] {
		delete(l.muffled, p.Subject)
		return false
	}
	for _, r := range l.rules {
		if p.Op != "PUB" || !r.matches(p) {
			continue
		}
		if !r.answerOnly {
			return false
		}
		l.muffled[p.Reply] = true
	}
	l.tap.see(p, conn.bound)
	return true
}
