package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/seatcheck/seatcheck/connector/internal/channel"
)

// membership is a channel, or a pattern of them, that the seat reads.
type membership struct {
	pattern string
	// through is how far the seat has had the channel. It is zero until its history has been read.
	through position
}

// Joined describes the seat's channels in the order of joining, from the
// registry as it was last read. It does not wait for the broker.
func (l *Link) Joined() []ChannelInfo {
	l.mu.Lock()
	defer l.mu.Unlock()
	joined := make([]ChannelInfo, len(l.channels))
	for i, member := range l.channels {
		joined[i] = l.registry.Lookup(member.pattern)
	}
	return joined
}

// CheckReadable refuses what is not a channel or pattern inside the read ACL.
func (l *Link) CheckReadable(pattern string) error {
	if err := channel.CheckPattern(pattern); err != nil || channel.Allowed(l.config.Channels.AllowSubscribe, pattern) {
		return err
	}
	return fmt.Errorf("#%s is outside the channels that this seat may read (allowSubscribe)", pattern)
}

// Join subscribes to a channel or pattern, hands its history to Arrived and
// says how much that was. To join again does nothing.
func (l *Link) Join(ctx context.Context, pattern string) (backfilled int, err error) {
	if err := l.CheckReadable(pattern); err != nil {
		return 0, err
	}
	err = l.whileReading(ctx, func() error {
		c, err := l.Conn()
		if err != nil || c.channels[pattern] != nil {
			return err
		}
		l.setMember(pattern, &membership{pattern: pattern})
		if backfilled, err = l.subscribe(ctx, c, membership{pattern: pattern}); err != nil {
			l.unsubscribe(c, pattern)
		}
		return err
	})
	return backfilled, err
}

// Leave stops reading a channel or pattern that was joined.
func (l *Link) Leave(ctx context.Context, pattern string) error {
	return l.whileReading(ctx, func() error {
		c, err := l.Conn()
		if err != nil {
			return err
		}
		if c.channels[pattern] == nil {
			return fmt.Errorf("this seat has not joined #%s", pattern)
		}
		l.unsubscribe(c, pattern)
		return nil
	})
}

func (l *Link) whileReading(ctx context.Context, work func() error) error {
	select {
	case l.reading <- struct{}{}:
		defer func() { <-l.reading }()
		return work()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// memberIndex needs the link's lock.
func (l *Link) memberIndex(pattern string) int {
	return slices.IndexFunc(l.channels, func(m membership) bool { return m.pattern == pattern })
}

// setMember adds a membership or, given nil, ends it.
func (l *Link) setMember(pattern string, member *membership) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := l.memberIndex(pattern); i >= 0 {
		l.channels = slices.Delete(l.channels, i, i+1)
	}
	if member != nil {
		l.channels = append(l.channels, *member)
	}
}

func (l *Link) members() []membership {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.channels)
}

// subscribeChannels is a step of a join. A channel that the broker refuses is
// given up, and the join goes on.
func (l *Link) subscribeChannels(c *Conn) error {
	return l.whileReading(c.ctx, func() error {
		for _, member := range l.members() {
			_, err := l.subscribe(c.ctx, c, member)
			switch {
			case errors.Is(err, ErrDenied):
				l.config.Log.Warn("left a channel", "cause", err)
				l.unsubscribe(c, member.pattern)
			case err != nil:
				return err
			}
		}
		return nil
	})
}

// subscribe starts live delivery, and hands over what was posted before it: the history, or what a reconnect
// has missed. The end of that is noted second, so that a post in between comes twice and is not lost.
func (l *Link) subscribe(ctx context.Context, c *Conn, member membership) (posts int, err error) {
	subject := l.names.posts(member.pattern)
	if c.channels[member.pattern], err = c.NATS.ChanSubscribe(subject, c.queue); err != nil {
		return 0, err
	}
	if err := c.Flush(ctx); err != nil {
		return 0, fmt.Errorf("subscribe to #%s: %w", member.pattern, err)
	}
	if c.denial(subject) != nil {
		return 0, fmt.Errorf("subscribe to #%s: %w", member.pattern, ErrDenied)
	}
	return l.catchUp(ctx, c, member)
}

func (l *Link) unsubscribe(c *Conn, pattern string) {
	l.setMember(pattern, nil)
	if subscription := c.channels[pattern]; subscription != nil {
		_ = subscription.Unsubscribe() // It fails only if the connection has ended it already.
	}
	delete(c.channels, pattern)
}

// hears reports whether a post that came through a filter is to be shown. The
// seat's own is not, and of patterns that overlap only the first counts. Nor is an
// event frame: two seats that read each other's would wake each other without end.
func (l *Link) hears(post Arrival, filter string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	first := slices.IndexFunc(l.channels, func(m membership) bool { return channel.Covers(m.pattern, post.Target) })
	return post.From.ID != l.names.Principal() && !post.frame && first >= 0 && l.names.posts(l.channels[first].pattern) == filter
}

// receivePost keeps a live post for the next drain, if it is one to be shown.
func (l *Link) receivePost(c *Conn, msg *nats.Msg) {
	c.posted = true
	post, err := l.names.parse(msg.Subject, msg.Data)
	if err != nil {
		l.config.Log.Warn("dropped a bad channel post", "cause", err)
	} else if l.hears(post, msg.Sub.Subject) && l.heard.add(msg.Subject, msg.Data) {
		c.received = append(c.received, post)
	}
}

// markRecallable asks the registry about mentions, but holds up the pump only
// briefly: what was last read will do.
func (l *Link) markRecallable(c *Conn, arrivals []Arrival) {
	if !slices.ContainsFunc(arrivals, func(a Arrival) bool { return a.Mention }) {
		return
	}
	ctx, cancel := context.WithTimeout(c.ctx, choreLimit)
	defer cancel()
	if _, err := l.readRegistry(ctx, c); err != nil {
		l.config.Log.Debug("cannot refresh the channel registry", "cause", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, arrival := range arrivals {
		arrivals[i].Recallable = arrival.Mention && l.registry.Lookup(arrival.Target).Replay
	}
}
