package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/connector/internal/channel"
)

const (
	// historyLimit is the most posts that one read keeps: as many as an inbox holds.
	historyLimit = 200
	// historyBytes bounds what one read keeps of a channel: far more than a page.
	historyBytes = 1 << 20
	// fetchSize is how many posts, of any size, may be in memory at once.
	fetchSize = 32
	// historyConsumerLifetime clears up after a seat that dies while it reads.
	historyConsumerLifetime = 30 * time.Second
)

// span is a stretch of the chat stream. It starts after a sequence or, without one, at a time.
type span struct {
	pattern        string
	after, through uint64
	since          time.Time
}

// Recall reads what others have posted since a time and after a sequence, on the
// joined channels that replay and are wanted. It returns the oldest posts in order,
// and counts those that it has no room for.
func (l *Link) Recall(ctx context.Context, since time.Time, after uint64, wanted func(channel string) bool) (posts []Arrival, more int, err error) {
	found := 0
	err = l.whileReading(ctx, func() error {
		c, err := l.Conn()
		if err != nil {
			return err
		}
		end, err := c.streamEnd(ctx, l.names.chatStream())
		if err != nil {
			return err
		}
		for _, member := range l.members() {
			full, bytes := len(posts)+historyLimit, 0
			err := l.readHistory(ctx, c, span{pattern: member.pattern, after: after, through: end.sequence, since: since}, func(post Arrival, _ jetstream.Msg) {
				if !wanted(post.Target) {
					return
				}
				if found++; len(posts) < full && bytes < historyBytes {
					posts, bytes = append(posts, post), bytes+len(post.Text)
				}
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	slices.SortFunc(posts, func(a, b Arrival) int { return cmp.Compare(a.Sequence, b.Sequence) })
	posts = posts[:min(len(posts), historyLimit)]
	return posts, found - len(posts), err
}

// readHistory visits the posts of a span that the registry allows to be replayed.
func (l *Link) readHistory(ctx context.Context, c *Conn, span span, visit func(Arrival, jetstream.Msg)) error {
	registry, err := l.readRegistry(ctx, c)
	if err != nil {
		return err
	}
	if span.through <= span.after || channel.IsConcrete(span.pattern) && !registry.Lookup(span.pattern).Replay {
		return nil
	}
	err = l.scan(ctx, c, span, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) {
		post, err := l.names.parse(msg.Subject(), msg.Data())
		info := registry.Lookup(post.Target)
		tooOld := info.ReplayWindow > 0 && time.Since(meta.Timestamp) > info.ReplayWindow
		if err != nil || !l.hears(post, l.names.posts(span.pattern)) || !info.Replay || tooOld {
			return
		}
		post.Historical, post.Recallable, post.Sequence = true, true, meta.Sequence.Stream
		visit(post, msg)
	})
	if err != nil {
		return fmt.Errorf("read the history of #%s: %w", span.pattern, err)
	}
	return nil
}

// scan visits the messages of a span through a consumer that lasts as long.
func (l *Link) scan(ctx context.Context, c *Conn, span span, visit func(jetstream.Msg, *jetstream.MsgMetadata)) error {
	consumer, err := l.openHistory(ctx, c, span)
	if err != nil {
		return err
	}
	info := consumer.CachedInfo()
	// If this fails, the consumer expires.
	defer func() { _ = c.js.DeleteConsumer(ctx, info.Stream, info.Name) }()

	fetch := func(count uint64) (pending uint64, err error) {
		ctx, cancel := context.WithTimeout(ctx, answerLimit)
		defer cancel()
		batch, err := consumer.Fetch(int(min(count, fetchSize)), jetstream.FetchContext(ctx))
		if err != nil {
			return 0, err
		}
		for msg := range batch.Messages() {
			pending = 0
			if meta, err := msg.Metadata(); err == nil && meta.Sequence.Stream <= span.through {
				visit(msg, meta)
				pending = meta.NumPending
			}
		}
		return pending, batch.Error()
	}
	for pending := info.NumPending; pending > 0 && err == nil; {
		pending, err = fetch(pending)
	}
	return err
}

func (l *Link) openHistory(ctx context.Context, c *Conn, span span) (jetstream.Consumer, error) {
	config := jetstream.ConsumerConfig{
		Name: l.names.consumer("chathist"), FilterSubject: l.names.posts(span.pattern),
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, InactiveThreshold: historyConsumerLifetime,
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: span.after + 1,
	}
	if span.after == 0 && !span.since.IsZero() {
		config.DeliverPolicy, config.OptStartSeq, config.OptStartTime = jetstream.DeliverByStartTimePolicy, 0, &span.since
	}
	stream := l.names.chatStream()
	consumer, err := c.js.CreateConsumer(ctx, stream, config)
	// A read that was cut short leaves its consumer behind, perhaps half used.
	if errors.Is(err, jetstream.ErrConsumerExists) || err == nil && consumer.CachedInfo().Delivered.Consumer > 0 {
		if err := c.js.DeleteConsumer(ctx, stream, config.Name); err != nil {
			return nil, err
		}
		return c.js.CreateConsumer(ctx, stream, config)
	}
	return consumer, err
}
