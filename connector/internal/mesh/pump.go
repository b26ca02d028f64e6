package mesh

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	pullSize   = 256
	pullExpiry = time.Minute
	// statusExpired is the broker's word for a pull that has run out of time.
	statusExpired = "408"
)

// source tells one consumer from another, and from an earlier one of its name.
type source struct {
	stream, name string
	created      int64
}

// durable is a bound consumer with one pull open at all times. The pulls are
// ours, not the client's, so that DMs, role requests and channel posts share a
// queue, and no message waits in a buffer while its ack wait runs.
type durable struct {
	source
	ackWait time.Duration

	inbox *nats.Subscription
	// owed is how many more messages the open pull may bring, until it is overdue.
	owed    int
	overdue time.Time
}

// startPulls first settles what it would otherwise fetch again.
func (l *Link) startPulls(c *Conn) (err error) {
	l.payAcks(c)
	for _, d := range c.durables {
		if d.inbox, err = c.NATS.ChanSubscribe(c.NATS.NewInbox(), c.queue); err != nil {
			return err
		}
		c.pull(d)
	}
	return nil
}

// stopPulls leaves new role requests to holders that will stay for them.
func (c *Conn) stopPulls() {
	for _, d := range c.durables {
		_ = d.inbox.Unsubscribe() // It fails only if the connection has ended it already.
	}
}

func (c *Conn) pull(d *durable) {
	d.owed, d.overdue = pullSize, time.Now().Add(pullExpiry+answerLimit)
	request := fmt.Appendf(nil, `{"batch":%d,"expires":%d}`, pullSize, pullExpiry)
	if err := c.NATS.PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+d.stream+"."+d.name, d.inbox.Subject, request); err != nil {
		c.fail(err)
	}
}

// pump hands over arrivals and writes heartbeats until the connection ends,
// and returns the cause.
func (l *Link) pump(c *Conn) error {
	l.handOver(append(l.early, l.drain(c)...))
	l.early = nil
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for beat := 1; c.alive(); {
		select {
		case <-c.Done():
		case msg := <-c.queue:
			l.receive(c, msg)
			l.handOver(l.drain(c))
		case now := <-ticker.C:
			l.beat(c, beat)
			c.checkPulls(now)
			beat++
		}
	}
	return context.Cause(c.ctx)
}

// drain returns all that has come, also on a connection that has ended: the broker
// never sends a post again, and a DM or role request only after a whole ack wait.
func (l *Link) drain(c *Conn) (arrivals []Arrival) {
	for range len(c.queue) {
		l.receive(c, <-c.queue)
	}
	arrivals, c.received = c.received, nil
	l.markRecallable(c, arrivals)
	return arrivals
}

func (c *Conn) checkPulls(now time.Time) {
	for _, d := range c.durables {
		if now.After(d.overdue) {
			c.fail(fmt.Errorf("consumer %s does not answer", d.name))
		}
	}
}

func (l *Link) handOver(arrivals []Arrival) {
	if len(arrivals) > 0 {
		l.senders.note(arrivals)
		l.config.Arrived(arrivals)
	}
}

// receive keeps the message for the next drain, if it is one to be shown.
func (l *Link) receive(c *Conn, msg *nats.Msg) {
	if msg.Sub == c.receipts {
		c.checkReceipt(msg)
		return
	}
	for _, d := range c.durables {
		if msg.Sub == d.inbox {
			c.received = l.receiveDurable(c, d, msg, c.received)
			return
		}
	}
	c.received = l.receivePost(msg, c.received)
}

func (l *Link) receiveDurable(c *Conn, d *durable, msg *nats.Msg, arrivals []Arrival) []Arrival {
	meta, err := msg.Metadata()
	if err != nil {
		switch status := msg.Header.Get("Status"); status {
		case "": // Anybody may write to an inbox.
		case statusExpired:
			c.pull(d)
		default:
			c.fail(fmt.Errorf("consumer %s is gone: %s %s", d.name, status, msg.Header.Get("Description")))
		}
		return arrivals
	}
	if d.owed--; d.owed == 0 {
		c.pull(d)
	}
	if d.stream == l.names.dmStream() && meta.Timestamp.After(l.dmsThrough) {
		l.dmsThrough = meta.Timestamp
	}
	delivery := &Delivery{
		Sequence: meta.Sequence.Stream, Count: meta.NumDelivered, AckWait: d.ackWait, At: time.Now(),
		link: l, source: d.source, subject: msg.Reply,
	}
	arrival, err := l.names.parse(msg.Subject, msg.Data)
	if err != nil {
		l.config.Log.Warn("terminated a bad envelope", "stream", d.stream, "sequence", delivery.Sequence, "cause", err)
		_ = delivery.sendOn(c, "+TERM") // If this is lost, the envelope comes back to be terminated again.
		return arrivals
	}
	arrival.Delivery = delivery
	return append(arrivals, arrival)
}
