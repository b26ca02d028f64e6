package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrGone means that the consumer of a delivery no longer exists. Its sequence
// may since have been given to another message.
var ErrGone = errors.New("the delivery's consumer is gone")

// Delivery is one hand-over of a DM or role request by the broker. It outlives
// the connection that brought it. To release it, do nothing. No method waits
// for the broker.
type Delivery struct {
	// Sequence is the message's place in its stream.
	Sequence uint64
	// Count is 1 for a first delivery.
	Count uint64
	// Behind counts the messages that waited behind it.
	Behind uint64
	// AckWait is how long the broker waits for an ack or a renewal.
	AckWait time.Duration
	// At is when it came.
	At time.Time

	link    *Link
	source  source
	subject string
}

// Source names the message that was delivered. Its redeliveries share the name.
func (d *Delivery) Source() string {
	return fmt.Sprintf("%s/%d/%d", d.source.stream, d.source.created, d.Sequence)
}

// Ack settles the message. While the link is down the ack is kept for the next
// join, since work that is done stays done.
func (d *Delivery) Ack() {
	for {
		if !errors.Is(d.send("+ACK"), ErrDown) || d.link.owe(d) {
			return
		}
	}
}

// Return has the broker deliver the message again at once. If that cannot be sent, the ack wait does it.
func (d *Delivery) Return() { _ = d.send("-NAK") }

// Renew restarts the ack wait. An error means that nothing was or will be sent.
func (d *Delivery) Renew() error { return d.send("+WPI") }

func (d *Delivery) send(verdict string) error {
	c, err := d.link.Conn()
	if err != nil {
		return err
	}
	return d.sendOn(c, verdict)
}

func (d *Delivery) sendOn(c *Conn, verdict string) error {
	if !slices.ContainsFunc(c.durables(), func(bound *durable) bool { return bound.source == d.source }) {
		return ErrGone
	}
	if err := c.NATS.Publish(d.subject, []byte(verdict)); err != nil {
		c.fail(err)
		return ErrDown
	}
	if verdict == "+ACK" && d.source.stream == d.link.names.dmStream() {
		d.link.noteAck(d.Sequence)
	}
	return nil
}

// Flush waits until the broker has read all that was sent on this connection.
func (c *Conn) Flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	return c.NATS.FlushWithContext(ctx)
}

// owe keeps an ack for later, unless the link has come back meanwhile.
func (l *Link) owe(d *Delivery) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn.alive() {
		return false
	}
	l.owed = append(l.owed, d)
	return true
}

// payAcks sends the acks that are owed.
func (l *Link) payAcks(c *Conn) {
	l.mu.Lock()
	owed := l.owed
	l.owed = nil
	l.mu.Unlock()
	for _, d := range owed {
		if err := d.sendOn(c, "+ACK"); errors.Is(err, ErrDown) {
			l.owe(d)
		}
	}
}
