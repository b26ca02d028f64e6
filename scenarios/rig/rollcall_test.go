package rig

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// laggard is a seat that is always behind: it has one more message to publish before each PONG.
type laggard struct {
	conn  net.Conn
	ended chan struct{}
}

func (l *laggard) Start(ctx context.Context, launch Launch) (_ Process, err error) {
	for _, variable := range launch.Environ {
		if address, found := strings.CutPrefix(variable, "COTAL_SERVERS=nats://"); found {
			l.conn, err = launch.Network.Dial(ctx, "tcp", address)
		}
	}
	if err == nil {
		go l.run()
	}
	return l, err
}

func (l *laggard) run() {
	defer close(l.ended)
	_, _ = io.WriteString(l.conn, "CONNECT {}\r\nPING\r\n")
	for lines := bufio.NewScanner(l.conn); lines.Scan(); {
		switch op, _, _ := strings.Cut(lines.Text(), " "); op {
		case "PONG":
			_, _ = io.WriteString(l.conn, "SUB hello 1\r\nPUB hello 0\r\n\r\n")
		case "MSG": // Like any seat, it appears only after an answer to a request of its own.
			_, _ = fmt.Fprintf(l.conn, "PUB %slocal.seat1 0\r\n\r\n", PresencePrefix)
		case "PING":
			_, _ = fmt.Fprintf(l.conn, "PUB %s.late 0\r\n\r\nPONG\r\n", Prefix)
		}
	}
}

func (l *laggard) Terminate() { l.Kill() }
func (l *laggard) Kill()      { _ = l.conn.Close() }
func (l *laggard) Wait() int  { <-l.ended; return 0 }

func TestRealTimeWaitsForASeatThatIsBehind(t *testing.T) {
	g := NewWithT(t)
	w, err := New(t.Context(), Config{Tier: Processes, Line: 2, Subject: &laggard{ended: make(chan struct{})}})
	g.Expect(err).NotTo(HaveOccurred())
	defer w.Close()
	w.Seat.Start()
	w.Await("the seat to join", w.Seat.Joined)
	published := func() int { return len(w.Seat.Entries(history.Published)) }

	w.RollCall()
	answered := published()
	g.Expect(answered).To(BeNumerically(">=", 1))

	w.Pass(time.Millisecond)
	g.Expect(published()-answered).To(BeNumerically(">=", 2), "a wait has a roll call at either end")
}

func TestAPongAnswersTheOldestPing(t *testing.T) {
	g := NewWithT(t)
	var p pings
	g.Expect(p.expect()).To(BeNil(), "a client that is logging in is not asked")

	p.allow()
	brokers, ours := p.expect(), p.expect()
	p.answer()
	g.Expect(brokers).To(BeClosed())
	g.Expect(ours).NotTo(BeClosed())
}
