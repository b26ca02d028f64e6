package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go/jetstream"
)

// feedHeaders is more than the two headers of a post take; they count against max_payload.
const feedHeaders = 160

// ErrUnconfirmed marks a failure of a [Feed] that trying again may cure.
var ErrUnconfirmed = errors.New("no word from the broker")

// FeedMoved means that a post was not stored, because the feed does not end where its writer thought.
type FeedMoved struct{ Expected, Last uint64 }

func (e *FeedMoved) Error() string {
	return fmt.Sprintf("something else has written to the channel: it ends at sequence %d, not %d", e.Last, e.Expected)
}

// FeedPost is one message of a feed.
type FeedPost struct {
	ID, Context string
	Part        json.RawMessage
	// After is the sequence of the post before it, or 0 for the first.
	After uint64
	// Repeat is set if an earlier attempt may have been stored.
	Repeat bool
}

// Feed is a channel that the seat alone writes, each post exactly once and in
// order. Its methods wait for the link, and are for one goroutine.
type Feed struct {
	link    *Link
	channel string
	checked bool
}

// Feed returns the seat's feed on a channel.
func (l *Link) Feed(channel string) *Feed { return &Feed{link: l, channel: channel} }

func (f *Feed) message(post FeedPost) Message {
	return Message{Kind: Channel, Target: f.channel, ID: post.ID, ContextID: post.Context, Part: post.Part, AfterSequence: &post.After}
}

// await waits for the link, but not after a departure, when it will not come back.
func (f *Feed) await(ctx context.Context) (*Conn, error) {
	if c, err := f.link.Conn(); err == nil {
		return c, nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(f.link.left, func() { cancel(ErrLeft) })()
	return f.link.Await(ctx)
}

// Room is how many bytes the part of a post may have.
func (f *Feed) Room(ctx context.Context, contextID string) (int, error) {
	c, err := f.await(ctx)
	if err != nil {
		return 0, err
	}
	if !f.checked {
		if err := f.checkReplicas(ctx, c); err != nil {
			return 0, err
		}
	}
	_, envelope, err := f.link.seal(f.message(FeedPost{ID: uuid.Nil.String(), Context: contextID, Part: json.RawMessage("0")}))
	return int(c.NATS.MaxPayload()) - len(envelope) - feedHeaders, err
}

// checkReplicas refuses a replicated stream, as Cotal does: the feed rests on the check of the last sequence.
func (f *Feed) checkReplicas(ctx context.Context, c *Conn) error {
	chat, err := f.chat(ctx, c)
	if err != nil {
		return err
	}
	if config := chat.CachedInfo().Config; config.Replicas > 1 {
		return fmt.Errorf("stream %s has %d replicas, and the event plane needs exactly one", config.Name, config.Replicas)
	}
	f.checked = true
	return nil
}

func (f *Feed) chat(ctx context.Context, c *Conn) (jetstream.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	chat, err := c.js.Stream(ctx, f.link.names.chatStream())
	return chat, unconfirmed(err)
}

// Append stores a post, unless an earlier attempt has, and returns its sequence.
func (f *Feed) Append(ctx context.Context, post FeedPost) (uint64, error) {
	c, err := f.await(ctx)
	if err != nil {
		return 0, err
	}
	receipt, err := f.link.Publish(ctx, f.message(post))
	if err == nil || errors.Is(err, ErrDenied) || errors.Is(err, ErrTooLarge) {
		return receipt.Sequence, err
	}
	switch moved, refused := errors.AsType[*FeedMoved](err); {
	case !refused:
		return 0, unconfirmed(err)
	case !post.Repeat || moved.Last < post.After:
		return 0, moved
	case f.link.bindsOnly():
		// The grant allows no look, but it also lets nobody else write this subject.
		return moved.Last, nil
	default:
		return f.find(ctx, c, post, moved)
	}
}

// find looks whether it was the post itself that moved the feed. The broker
// checks the sequence before the id, so it does not say.
func (f *Feed) find(ctx context.Context, c *Conn, post FeedPost, moved *FeedMoved) (uint64, error) {
	chat, err := f.chat(ctx, c)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	next, err := chat.GetMsg(ctx, post.After+1, jetstream.WithGetMsgSubject(f.link.names.post(f.channel)))
	switch {
	case err == nil && next.Header.Get(jetstream.MsgIDHeader) == post.ID:
		return next.Sequence, nil
	case err == nil || errors.Is(err, jetstream.ErrMsgNotFound):
		return 0, moved
	}
	return 0, unconfirmed(err)
}

func unconfirmed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
}
