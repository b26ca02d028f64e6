package mesh

import (
	"context"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// choreLimit bounds what the pump waits for between two heartbeats.
const choreLimit = time.Second

// pump hands over arrivals and writes heartbeats until the connection ends,
// and returns the cause.
func (l *Link) pump(c *Conn) error {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for beat := 1; c.alive(); {
		l.drain(c)
		l.adjustPulls(c)
		select {
		case <-c.Done():
		case <-l.intakeChanged:
		case p := <-c.gatherings:
			c.pulls.mu.Lock()
			l.openPull(c, p)
			c.pulls.mu.Unlock()
		case msg := <-c.queue:
			l.receive(c, msg)
		case now := <-ticker.C:
			l.beat(c, beat)
			beat++
			l.drain(c)
			c.checkPulls(now)
			l.moveBookmark(c.ctx, c)
			l.followPosts(c)
		}
	}
	return context.Cause(c.ctx)
}

// drain hands over all that has come, also on a connection that has ended: the broker
// sends a DM or role request again only after a whole ack wait.
func (l *Link) drain(c *Conn) {
	for range len(c.queue) {
		l.receive(c, <-c.queue)
	}
	arrivals := c.received
	c.received = nil
	l.markRecallable(c, arrivals)
	l.handOver(arrivals...)
}

func (l *Link) handOver(arrivals ...Arrival) {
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
	for _, d := range c.durables() {
		if strings.HasPrefix(msg.Sub.Subject, d.inbox) {
			l.receiveDurable(c, d, msg)
			return
		}
	}
	l.receivePost(c, msg)
}

func (l *Link) receiveDurable(c *Conn, d *durable, msg *nats.Msg) {
	meta, err := msg.Metadata()
	if c.countAgainstPull(msg, err == nil); err != nil {
		return
	}
	delivery := &Delivery{
		Sequence: meta.Sequence.Stream, Count: meta.NumDelivered, Behind: meta.NumPending, AckWait: d.ackWait, At: time.Now(),
		link: l, source: d.source, subject: msg.Reply,
	}
	if l.ackedBefore(delivery) {
		delivery.Ack()
		return
	}
	arrival, err := l.names.parse(msg.Subject, msg.Data)
	if err != nil {
		l.config.Log.Warn("terminated a bad envelope", "stream", d.stream, "sequence", delivery.Sequence, "cause", err)
		_ = delivery.sendOn(c, "+TERM") // If this is lost, the envelope comes back to be terminated again.
		return
	}
	arrival.Delivery = delivery
	c.received = append(c.received, arrival)
}
