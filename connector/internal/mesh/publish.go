package mesh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/connector/internal/channel"
)

var (
	// ErrTooLarge means that a message is over the broker's max_payload.
	ErrTooLarge = errors.New("the message is larger than the broker allows")
	// ErrDenied means that the seat's grant does not cover the subject.
	ErrDenied = errors.New("the seat's grant does not allow it")
)

// Message is something to publish.
type Message struct {
	Kind Kind
	// Target is a principal, a role or a channel, as Kind says.
	Target string
	// Text is the message's one part, unless Part gives that part as JSON.
	Text string
	Part json.RawMessage

	Mentions []string
	ReplyTo  string
	// ContextID is, by default, what SetContext was last given.
	ContextID string
	// ID is minted if it is empty. The broker drops a repeat of an id.
	ID string
	// AfterSequence, if set, is the last sequence that the subject must have. Any
	// other gives a [FeedMoved].
	AfterSequence *uint64
}

// Receipt is the broker's word that it has stored a message.
type Receipt struct{ Sequence uint64 }

// SetContext names the OpenCode session that the seat speaks from.
func (l *Link) SetContext(sessionID string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.contextID = sessionID
}

// CheckTarget refuses what the seat cannot send a message of that kind to. An
// open space enforces no post ACL.
func (l *Link) CheckTarget(kind Kind, target string) error {
	switch {
	case kind == DM && !isPrincipal(target):
		return fmt.Errorf("%q is not an id of the form owner.actor", target)
	case kind == Role && !channel.IsToken(target):
		return fmt.Errorf("%q is not a role: use letters, digits, - and _", target)
	case kind != Channel:
		return nil
	}
	if err := channel.Check(target); err != nil || !l.bindsOnly() || channel.Allowed(l.config.Channels.AllowPublish, target) {
		return err
	}
	return fmt.Errorf("post on #%s: %w (allowPublish)", target, ErrDenied)
}

// Publish stores a message, once. After an error other than this package's own,
// the message may or may not be stored. It still works after Depart.
func (l *Link) Publish(ctx context.Context, message Message) (Receipt, error) {
	message.ID = cmp.Or(message.ID, uuid.NewString())
	subject, body, err := l.seal(message)
	if err != nil {
		return Receipt{}, err
	}
	c, err := l.Conn()
	if err != nil {
		return Receipt{}, err
	}
	options := []jetstream.PublishOpt{jetstream.WithMsgID(message.ID), jetstream.WithRetryAttempts(0)}
	if message.AfterSequence != nil {
		options = append(options, jetstream.WithExpectLastSequencePerSubject(*message.AfterSequence))
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	ack, err := c.js.Publish(ctx, subject, body, options...)
	if err != nil {
		return Receipt{}, c.explainPublish(subject, message, err)
	}
	l.senders.answered(message.Target, message.ReplyTo)
	return Receipt{Sequence: ack.Sequence}, nil
}

func (c *Conn) explainPublish(subject string, message Message, err error) error {
	var api *jetstream.APIError
	switch {
	case message.AfterSequence != nil && errors.As(err, &api) && api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence:
		moved := &FeedMoved{Expected: *message.AfterSequence}
		if _, err := fmt.Sscanf(api.Description, "wrong last sequence: %d", &moved.Last); err == nil {
			return moved
		}
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("%w (%d bytes)", ErrTooLarge, c.NATS.MaxPayload())
	case c.denial(subject) != nil:
		return fmt.Errorf("publish to %s: %w", subject, ErrDenied)
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		c.fail(fmt.Errorf("no stream takes %s", subject))
	}
	return fmt.Errorf("the broker did not confirm the message: %w", err)
}

// seal addresses a message and wraps it in its envelope.
func (l *Link) seal(message Message) (subject string, body []byte, err error) {
	if err := l.CheckTarget(message.Kind, message.Target); err != nil {
		return "", nil, err
	}
	me := l.config.Identity
	l.mu.Lock()
	contextID := cmp.Or(message.ContextID, l.contextID)
	l.mu.Unlock()
	sealed := envelope[any]{
		ID: message.ID, TS: time.Now().UnixMilli(), Space: me.Space,
		From:     Sender{ID: me.Principal(), Name: me.Name, Role: me.Role},
		Mentions: normalMentions(message.Mentions), ReplyTo: message.ReplyTo, ContextID: contextID,
		Parts: []any{part{Kind: "text", Text: message.Text}},
	}
	if message.Part != nil {
		sealed.Parts[0] = message.Part
	}

	switch target := message.Target; message.Kind {
	case DM:
		subject, sealed.To = l.names.subject("inst", target, me.Principal()), target
	case Role:
		subject, sealed.ToService = l.names.subject("svc", target, me.Principal()), target
	case Channel:
		subject, sealed.Channel = l.names.post(target), target
	}
	body, err = json.Marshal(sealed)
	return subject, body, err
}
