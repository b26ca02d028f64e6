package events

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"

	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

// Feed is the events channel; see [mesh.Feed].
type Feed interface {
	Room(ctx context.Context, thread string) (int, error)
	Append(ctx context.Context, post mesh.FeedPost) (uint64, error)
}

// A publisher moves the outbox to the broker, one frame at a time.
type publisher struct {
	feed   Feed
	log    *frameLog
	logger *slog.Logger
}

// drain publishes until the outbox is empty. Its errors are final.
func (p *publisher) drain(ctx context.Context) error {
	for next := p.log.head(); len(next.groups) > 0; next = p.log.head() {
		if err := p.publish(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) publish(ctx context.Context, next head) error {
	sealed, thread := next.sealed, next.groups[0].Thread
	if sealed == nil {
		room, err := retry(ctx, p.logger, func() (int, error) { return p.feed.Room(ctx, thread) })
		if err != nil {
			return err
		}
		sealed = &seal{ID: uuid.NewString(), Groups: next.fitting(room), After: next.last}
		if sealed.Groups == 0 {
			return p.skip(next.groups[0], room)
		}
		if err := p.log.record(change{Sealed: sealed}); err != nil {
			return err
		}
	}
	return p.send(ctx, mesh.FeedPost{
		ID: sealed.ID, Context: thread, After: sealed.After, Part: next.frame(sealed.Groups),
		// A seal that was found in the log may have been sent by the seat that wrote it.
		Repeat: next.sealed != nil,
	})
}

func (p *publisher) send(ctx context.Context, post mesh.FeedPost) error {
	sequence, err := retry(ctx, p.logger, func() (uint64, error) {
		// The broker must never hold a frame that a power cut could make us forget.
		if err := p.log.sync(); err != nil {
			return 0, err
		}
		defer func() { post.Repeat = true }()
		return p.feed.Append(ctx, post)
	})
	var moved *mesh.FeedMoved
	switch {
	case err == nil:
		return p.log.record(change{Stored: &sequence})
	case errors.Is(err, mesh.ErrTooLarge): // the broker's limit has shrunk since the frame was sealed
		return p.log.record(change{Unsealed: true})
	case !errors.As(err, &moved):
		return err
	}
	if err := p.log.record(change{Moved: &moved.Last}); err != nil {
		return err
	}
	// A new log cannot know where the channel stands, and an emptied channel has no other writer.
	if post.After == 0 || moved.Last == 0 {
		return nil
	}
	return fmt.Errorf("%w; stop the other writer, then restart this seat", moved)
}

// skip gives up a text that no frame can hold, so that it does not block the channel for good.
func (p *publisher) skip(g group, room int) error {
	if !g.isText() {
		return fmt.Errorf("the broker's max_payload leaves %d bytes for a frame, too few for %s", room, g.Events[0].Type)
	}
	p.logger.Error("a message is left out of the event plane: it is over the broker's max_payload",
		"thread", g.Thread, "message", g.Events[0].MessageID, "bytes", len(encode(g.Events)), "room", room)
	return p.log.record(change{Skipped: true})
}

// retry repeats an attempt for as long as its failure may pass.
func retry[T any](ctx context.Context, logger *slog.Logger, attempt func() (T, error)) (T, error) {
	delays := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, MaxInterval: 5 * time.Second}
	for warned := false; ; warned = true {
		result, err := attempt()
		if !errors.Is(err, mesh.ErrUnconfirmed) && !errors.Is(err, errUnwritten) || ctx.Err() != nil {
			return result, err
		}
		if !warned {
			logger.Warn("an event frame is not published yet; trying again", "cause", err)
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(delays.NextBackOff()):
		}
	}
}
