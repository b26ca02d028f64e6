package mesh

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	pullExpiry = time.Minute
	// wrapping is more than a delivery's subjects add to its size.
	wrapping = 16 << 10
)

// Intake is what the seat is ready to take. All else stays with the broker.
type Intake struct {
	DMs int
	// Request keeps a pull open for one role request.
	Request bool
}

// source tells one consumer from another, and from an earlier one of its name.
type source struct {
	stream, name string
	created      int64
}

// durable is a bound consumer. The pulls are ours, not the client's, so that DMs, role requests
// and channel posts share a queue, and no message waits in a buffer while its ack wait runs.
type durable struct {
	source
	ackWait time.Duration
	// inbox starts the subject of each of its pulls.
	inbox string
}

// A pull is one request for messages. Batch and MaxBytes count down as they come.
type pull struct {
	Batch    int           `json:"batch"`
	MaxBytes int           `json:"max_bytes,omitempty"`
	Expires  time.Duration `json:"expires,omitempty"`
	NoWait   bool          `json:"no_wait,omitempty"`

	from    *durable
	inbox   *nats.Subscription
	overdue time.Time
	// outgrown says that it is over because the next message was too large for it.
	over, outgrown bool
	// gathered is closed once a gathering is over, and all that it brought has been handed over.
	gathered chan struct{}
}

// pulls are those that a connection has open. Only the pump opens one.
type pulls struct {
	mu     sync.Mutex
	open   []*pull
	serial int
}

// SetIntake says what to pull from now on. It never waits.
func (l *Link) SetIntake(intake Intake) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if intake != l.intake {
		l.intake = intake
		signal(l.intakeChanged)
	}
}

// Gather has the role requests that wait now handed over, up to a count and a size, and returns once they are.
// With atLeastOne, the first is taken whatever its size.
func (l *Link) Gather(ctx context.Context, count, bytes int, atLeastOne bool) {
	c, err := l.Conn()
	if err != nil {
		return
	}
	if p := (&pull{Batch: count, MaxBytes: bytes}); c.gather(ctx, p) && atLeastOne && p.outgrown && p.Batch == count {
		c.gather(ctx, &pull{Batch: 1})
	}
}

// gather reports whether the pull is over.
func (c *Conn) gather(ctx context.Context, p *pull) bool {
	p.NoWait, p.from, p.gathered = true, c.requests, make(chan struct{})
	for gatherings := c.gatherings; ; gatherings = nil {
		select {
		case gatherings <- p:
		case <-p.gathered:
			return true
		case <-c.Done():
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// adjustPulls closes the pulls that are over or unwanted, and opens those that the intake asks for.
func (l *Link) adjustPulls(c *Conn) {
	l.mu.Lock()
	intake := l.intake
	l.mu.Unlock()
	c.pulls.mu.Lock()
	defer c.pulls.mu.Unlock()
	standing := map[*durable]bool{}
	c.pulls.open = slices.DeleteFunc(c.pulls.open, func(p *pull) bool {
		// These calls fail only if the connection has ended the subscription already.
		switch {
		case p.over:
			if _ = p.inbox.Unsubscribe(); p.NoWait {
				close(p.gathered)
			}
			return true
		case p.NoWait:
		case p.from == c.requests && !intake.Request:
			_ = p.inbox.Drain() // A request that is on its way still arrives, and can be returned.
			return true
		default:
			standing[p.from] = true
		}
		return false
	})
	if intake.DMs > 0 && !standing[c.dms] {
		l.openPull(c, &pull{Batch: intake.DMs, MaxBytes: int(c.NATS.MaxPayload()) + wrapping, Expires: pullExpiry, from: c.dms})
	}
	if intake.Request && !standing[c.requests] {
		l.openPull(c, &pull{Batch: 1, Expires: pullExpiry, from: c.requests})
	}
}

// openPull needs the lock of the pulls.
func (l *Link) openPull(c *Conn, p *pull) {
	if l.left.Err() != nil {
		return
	}
	c.pulls.serial++
	request, err := json.Marshal(p)
	if err == nil {
		p.inbox, err = c.NATS.ChanSubscribe(fmt.Sprint(p.from.inbox, c.pulls.serial), c.queue)
	}
	if err == nil {
		err = c.NATS.PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+p.from.stream+"."+p.from.name, p.inbox.Subject, request)
	}
	if err != nil {
		c.fail(err)
		return
	}
	p.overdue = time.Now().Add(p.Expires + answerLimit)
	c.pulls.open = append(c.pulls.open, p)
}

// stopPulls leaves new role requests to holders that will stay for them.
func (c *Conn) stopPulls() {
	c.pulls.mu.Lock()
	defer c.pulls.mu.Unlock()
	for _, p := range c.pulls.open {
		_ = p.inbox.Unsubscribe() // It fails only if the connection has ended it already.
	}
	c.pulls.open = nil
}

func (c *Conn) checkPulls(now time.Time) {
	c.pulls.mu.Lock()
	defer c.pulls.mu.Unlock()
	for _, p := range c.pulls.open {
		if now.After(p.overdue) {
			c.fail(fmt.Errorf("consumer %s does not answer", p.from.name))
		}
	}
}

// countAgainstPull notes a delivery, or the broker's word that a pull is over.
func (c *Conn) countAgainstPull(msg *nats.Msg, delivered bool) {
	c.pulls.mu.Lock()
	defer c.pulls.mu.Unlock()
	i := slices.IndexFunc(c.pulls.open, func(p *pull) bool { return p.inbox == msg.Sub })
	if i < 0 {
		return
	}
	p := c.pulls.open[i]
	switch status, why := msg.Header.Get("Status"), msg.Header.Get("Description"); {
	case delivered:
		p.Batch--
		p.over = p.Batch == 0 || p.MaxBytes == msg.Size()
		p.MaxBytes -= msg.Size()
	case status == "": // Anybody may write to an inbox.
	case strings.Contains(why, "Size Exceeds MaxBytes"):
		p.over, p.outgrown = true, true
	case status == "404", status == "408", why == "Batch Completed":
		p.over = true
	default:
		c.fail(fmt.Errorf("consumer %s is gone: %s %s", p.from.name, status, why))
	}
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
