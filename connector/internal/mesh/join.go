package mesh

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	defaultAckWait = time.Minute
	// dmLifetime is how long a DM consumer of the seat's own making outlives it. After that the bookmark takes over.
	dmLifetime     = 7 * 24 * time.Hour
	keptPerSubject = 1000
)

// join connects and binds everything, and only then writes presence: a peer
// that sees the seat can count on being heard.
func (l *Link) join(ctx context.Context) (*Conn, error) {
	c, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, step := range []func(*Conn) error{l.ensureSpace, l.checkAddress, l.bindDMs, l.subscribeChannels, l.bindRole, l.appearReceiving} {
		if err := step(c); err != nil {
			c.close()
			l.drain(c)
			return nil, explainJoin(err, c.NATS.LastError())
		}
	}
	return c, nil
}

// appearReceiving starts to pull, and takes in what comes while the presence write is under way.
func (l *Link) appearReceiving(c *Conn) (err error) {
	l.payAcks(c) // or it would fetch again what is done
	l.adjustPulls(c)
	if c.receipts, err = c.NATS.ChanSubscribe(c.NATS.NewInbox(), c.queue); err != nil {
		return err
	}
	appeared := make(chan error, 1)
	go func() { appeared <- l.appear(c) }()
	for {
		select {
		case err := <-appeared:
			return err
		case msg := <-c.queue:
			l.receive(c, msg)
		}
	}
}

func explainJoin(err, complaint error) error {
	switch {
	case errors.Is(complaint, nats.ErrPermissionViolation) && errors.Is(err, context.DeadlineExceeded):
		return refusal{fmt.Errorf("%w: the grant is too narrow (%w); check COTAL_SPACE, COTAL_ROLE and COTAL_LIFECYCLE_UID against the creds", err, complaint)}
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("%w: JetStream does not answer; start nats-server with -js", err)
	}
	return err
}

// bindsOnly reports whether a provisioner, not the seat, makes streams and consumers.
func (l *Link) bindsOnly() bool { return l.config.Broker.Creds != "" }

// ensureSpace creates what an open space lacks. What exists stays as it is.
func (l *Link) ensureSpace(c *Conn) error {
	if l.bindsOnly() {
		return nil
	}
	existing := map[string]bool{}
	list := c.js.StreamNames(c.ctx)
	for name := range list.Name() {
		existing[name] = true
	}
	if err := list.Err(); err != nil {
		return fmt.Errorf("list streams: %w", err)
	}
	for _, stream := range l.names.streams() {
		if existing[stream.Name] {
			continue
		}
		if _, err := c.js.CreateStream(c.ctx, stream); err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return fmt.Errorf("create stream %s: %w", stream.Name, err)
		}
	}
	for _, bucket := range l.names.buckets() {
		if existing[bucketStream(bucket.Bucket)] {
			continue
		}
		if _, err := c.js.CreateKeyValue(c.ctx, bucket); err != nil && !errors.Is(err, jetstream.ErrBucketExists) {
			return fmt.Errorf("create bucket %s: %w", bucket.Bucket, err)
		}
	}
	return nil
}

func (n names) streams() []jetstream.StreamConfig {
	under := func(kind string) []string { return []string{n.subject(kind, ">")} }
	return []jetstream.StreamConfig{
		{Name: n.chatStream(), Subjects: under("chat"), MaxMsgsPerSubject: keptPerSubject, AllowDirect: true},
		{Name: n.dmStream(), Subjects: under("inst")},
		{Name: n.taskStream(), Subjects: under("svc"), Retention: jetstream.WorkQueuePolicy},
		{Name: "INBOX_" + n.Space, Subjects: under("dinbox"), MaxMsgsPerSubject: keptPerSubject, Duplicates: 2 * time.Hour},
		{Name: "DLV_" + n.Space, Subjects: under("dlv"), MaxMsgsPerSubject: keptPerSubject, Duplicates: 2 * time.Hour},
	}
}

func (n names) buckets() []jetstream.KeyValueConfig {
	return []jetstream.KeyValueConfig{
		{Bucket: n.presenceBucket(), TTL: presenceLifetime, Storage: jetstream.MemoryStorage},
		{Bucket: n.channelBucket()},
	}
}

// bindDMs starts a consumer that is missing at the bookmark, or else at the next message.
func (l *Link) bindDMs(c *Conn) (err error) {
	config := jetstream.ConsumerConfig{
		Durable:           l.names.consumer("dm"),
		FilterSubject:     l.names.subject("inst", l.names.Principal(), ">"),
		InactiveThreshold: dmLifetime,
	}
	if !l.bindsOnly() {
		end, err := c.streamEnd(c.ctx, l.names.dmStream())
		if err != nil {
			return err
		}
		if after := l.resumeAfter(end); after > 0 {
			config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, after+1
		}
	}
	c.dms, err = l.bind(c, l.names.dmStream(), config)
	return err
}

func (l *Link) bindRole(c *Conn) (err error) {
	if role := l.config.Identity.Role; role != "" {
		c.requests, err = l.bind(c, l.names.taskStream(), jetstream.ConsumerConfig{
			Durable:       "svc_" + role,
			FilterSubject: l.names.subject("svc", role, ">"),
		})
	}
	return err
}

// bind takes a consumer as it finds it. In an open space it creates a missing one.
func (l *Link) bind(c *Conn, stream string, config jetstream.ConsumerConfig) (*durable, error) {
	consumer, err := c.js.Consumer(c.ctx, stream, config.Durable)
	switch missing := errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrStreamNotFound); {
	case missing && l.bindsOnly():
		err = fmt.Errorf("%w: under creds the seat creates nothing, so have it provisioned", err)
	case missing:
		config.AckPolicy, config.AckWait = jetstream.AckExplicitPolicy, defaultAckWait
		consumer, err = c.js.CreateConsumer(c.ctx, stream, config)
	}
	if err != nil {
		return nil, fmt.Errorf("bind consumer %s of %s: %w", config.Durable, stream, err)
	}
	info := consumer.CachedInfo()
	if stream == l.names.dmStream() {
		l.writeBookmark(info)
	}
	return &durable{
		source:  source{stream: stream, name: info.Name, created: info.Created.UnixNano()},
		ackWait: info.Config.AckWait, inbox: c.NATS.NewInbox() + ".",
	}, nil
}

// A position is a place in a stream. Its sequence means nothing in another stream of that name.
type position struct {
	created  time.Time
	sequence uint64
}

func (c *Conn) streamEnd(ctx context.Context, name string) (position, error) {
	info, err := c.streamInfo(ctx, name)
	if err != nil {
		return position{}, err
	}
	return position{info.Created, info.State.LastSeq}, nil
}

func (c *Conn) streamInfo(ctx context.Context, name string) (*jetstream.StreamInfo, error) {
	stream, err := c.js.Stream(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("read stream %s: %w", name, err)
	}
	return stream.CachedInfo(), nil
}
