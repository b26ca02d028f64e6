package mesh

import (
	"context"
	"crypto/sha256"

	"github.com/nats-io/nats.go/jetstream"
)

// A live post does not say where the chat stream has it. So the link notes where the stream ends
// whenever posts have come, and knows by their digests those that it has had since.
type heardPosts struct{ newer, older map[[sha256.Size]byte]bool }

// add reports whether a post is new.
func (h *heardPosts) add(subject string, body []byte) bool {
	digest := sha256.Sum256(append([]byte(subject+" "), body...))
	if h.newer[digest] || h.older[digest] {
		return false
	}
	if h.newer == nil {
		h.newer = map[[sha256.Size]byte]bool{}
	}
	h.newer[digest] = true
	return true
}

// catchUp hands over what the seat has not had of a channel: at first its history, and later
// the posts that it has missed. Its caller holds Link.reading.
func (l *Link) catchUp(ctx context.Context, c *Conn, member membership) (posts int, err error) {
	end, err := c.streamEnd(ctx, l.names.chatStream())
	if err != nil {
		return 0, err
	}
	history := member.through == position{}
	unread := span{pattern: member.pattern, through: end.sequence}
	switch {
	case history:
		unread.after = l.config.Channels.BackfillFloor
	case !end.created.After(member.through.created) && end.sequence >= member.through.sequence:
		unread.after = member.through.sequence
	}
	err = l.readHistory(ctx, c, unread, func(post Arrival, msg jetstream.Msg) {
		if post.Historical = history; history || l.heard.add(msg.Subject(), msg.Data()) {
			posts++
			l.handOver(post)
		}
	})
	if err != nil {
		return 0, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !history && unread.through > unread.after && !l.registry.replaysAll(member.pattern) {
		l.config.Log.Warn("posts may have been missed, and cannot be read again where replay is off", "channel", member.pattern)
	}
	l.channels[l.memberIndex(member.pattern)].through = end
	return min(posts, historyLimit), nil
}

// followPosts is the pump's chore: it notes how far the channels have come, or reads what a flood has pushed out.
func (l *Link) followPosts(c *Conn) {
	if !c.posted {
		return
	}
	select {
	case l.reading <- struct{}{}:
		defer func() { <-l.reading }()
	default:
		return // The next heartbeat will do.
	}
	ctx, cancel := context.WithTimeout(c.ctx, choreLimit)
	defer cancel()
	end, err := c.streamEnd(ctx, l.names.chatStream())
	if err != nil {
		return
	}
	// The broker has sent each post up to there before it sent that answer.
	c.posted = false
	l.drain(c)
	if c.overflowed.Swap(false) {
		for _, member := range l.members() {
			if _, err := l.catchUp(c.ctx, c, member); err != nil {
				c.fail(err)
			}
		}
		return
	}
	l.heard = heardPosts{older: l.heard.newer}
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.channels {
		l.channels[i].through = end
	}
}
