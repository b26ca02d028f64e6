package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	heartbeat        = 2 * time.Second
	presenceLifetime = 6 * time.Second
	// Every so many heartbeats asks for a receipt, to learn of a lost bucket.
	beatsPerReceipt = 8
	// departureLimit keeps a stop inside the time that managers allow.
	departureLimit = time.Second
)

// Status is what a seat is doing.
type Status string

// The statuses. Only Depart writes Offline.
const (
	Idle    Status = "idle"
	Working Status = "working"
	Waiting Status = "waiting"
	Offline Status = "offline"
)

// Card says who a member is.
type Card struct {
	ID              string         `json:"id"`
	Owner           string         `json:"owner,omitempty"`
	Actor           string         `json:"actor,omitempty"`
	Name            string         `json:"name"`
	Kind            string         `json:"kind"`
	Role            string         `json:"role,omitempty"`
	Description     string         `json:"description,omitempty"`
	Tags            []string       `json:"tags,omitempty"`
	ProtocolVersion string         `json:"protocolVersion,omitempty"`
	Meta            map[string]any `json:"meta,omitempty"`
}

// Record is one member's entry in presence.
type Record struct {
	Card         Card              `json:"card"`
	Status       Status            `json:"status"`
	Activity     string            `json:"activity,omitempty"`
	Attention    string            `json:"attention,omitempty"`
	ChannelModes map[string]string `json:"channelModes,omitempty"`
	LifecycleUID string            `json:"lifecycleUid,omitempty"`
	Environment  string            `json:"environment,omitempty"`
	TS           int64             `json:"ts"`
}

// presence is the seat's own record. Each write is queued on the connection
// under the lock and none waits for an answer, so they land in call order and
// a broker that hangs holds nobody up.
type presence struct {
	mu     sync.Mutex
	record Record
	// conn is the connection on which the seat has appeared.
	conn *Conn
}

func firstRecord(config Config) Record {
	me := config.Identity
	meta := map[string]any{}
	for key, value := range me.Meta {
		meta[key] = value
	}
	meta["connector"], meta[homeKey] = "opencode", homeOf(config)
	setMeta(meta, "model", config.Model)
	setMeta(meta, "variant", config.Variant)
	modes := map[string]string{}
	for _, name := range config.Channels.Quiet {
		modes[name] = "quiet"
	}
	for _, name := range config.Channels.Muted {
		modes[name] = "muted"
	}
	return Record{
		Card: Card{
			ID: me.Principal(), Owner: me.Owner, Actor: me.Actor, Name: me.Name, Kind: me.Kind, Role: me.Role,
			Description: me.Description, Tags: me.Tags, ProtocolVersion: "0.4", Meta: meta,
		},
		Status: Idle, Attention: "open", ChannelModes: modes, LifecycleUID: me.UID, Environment: me.Environment,
	}
}

// setMeta sets or, for an empty value, removes a key. It reports a change.
func setMeta(meta map[string]any, key, value string) bool {
	old, _ := meta[key].(string)
	if meta[key] = value; value == "" {
		delete(meta, key)
	}
	return old != value
}

// Self returns the seat's own record.
func (l *Link) Self() Record {
	l.presence.mu.Lock()
	defer l.presence.mu.Unlock()
	record := l.presence.record
	record.Card.Meta, record.ChannelModes = maps.Clone(record.Card.Meta), maps.Clone(record.ChannelModes)
	return record
}

// SetStatus shows what the seat is doing. Activity may be empty. Like the other
// setters it never waits, and works while the link is down.
func (l *Link) SetStatus(status Status, activity string) {
	l.update(func(r *Record) bool {
		changed := r.Status != status || r.Activity != activity
		r.Status, r.Activity = status, activity
		return changed
	})
}

// SetAttention shows the seat's attention: open, dnd or focus.
func (l *Link) SetAttention(attention string) {
	l.update(func(r *Record) bool {
		changed := r.Attention != attention
		r.Attention = attention
		return changed
	})
}

// SetChannelMode shows a channel as normal, quiet or muted.
func (l *Link) SetChannelMode(name, mode string) {
	l.update(func(r *Record) bool {
		if r.ChannelModes[name] = mode; mode == "normal" {
			delete(r.ChannelModes, name)
		}
		return true
	})
}

// ObserveModel shows the provider/model and variant of a prompt. A pin wins.
func (l *Link) ObserveModel(model, variant string) {
	l.update(func(r *Record) bool {
		newModel := l.config.Model == "" && setMeta(r.Card.Meta, "model", model)
		// The variant of another model says nothing of the pinned one.
		applies := l.config.Variant == "" && r.Card.Meta["model"] == model
		newVariant := applies && setMeta(r.Card.Meta, "variant", variant)
		return newModel || newVariant
	})
}

func (l *Link) update(change func(*Record) (changed bool)) {
	p := &l.presence
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.left.Err() == nil && change(&p.record) && p.conn.alive() {
		l.write(p.conn, "")
	}
}

// write queues the record. Its caller holds the presence lock.
func (l *Link) write(c *Conn, reply string) {
	l.presence.record.TS = time.Now().UnixMilli()
	body, err := json.Marshal(l.presence.record)
	msg := &nats.Msg{Subject: l.names.presenceKey(), Reply: reply, Data: body}
	if c.presenceRevision != nil { // Of two seats that join at once with one address, only one appears.
		msg.Header = nats.Header{jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(*c.presenceRevision, 10)}}
		c.presenceRevision = nil
	}
	if err == nil {
		err = c.NATS.PublishMsg(msg)
	}
	if err != nil {
		c.fail(fmt.Errorf("write presence: %w", err))
	}
}

// writeConfirmed writes what prepare leaves in the record, unless it fails, and
// waits for the broker to store it.
func (l *Link) writeConfirmed(ctx context.Context, c *Conn, prepare func() error) error {
	receipt, err := c.NATS.SubscribeSync(c.NATS.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = receipt.Unsubscribe() }()
	l.presence.mu.Lock()
	if err = prepare(); err == nil {
		l.write(c, receipt.Subject)
	}
	l.presence.mu.Unlock()
	if err != nil {
		return err
	}
	msg, err := receipt.NextMsgWithContext(ctx)
	if err != nil {
		return fmt.Errorf("write presence: %w", err)
	}
	c.checkReceipt(msg)
	return context.Cause(c.ctx)
}

// appear is the last step of a join.
func (l *Link) appear(c *Conn) error {
	ctx, cancel := context.WithTimeout(c.ctx, answerLimit)
	defer cancel()
	return l.writeConfirmed(ctx, c, func() error {
		l.presence.conn = c
		return context.Cause(l.left)
	})
}

func (l *Link) beat(c *Conn, count int) {
	reply := ""
	if count%beatsPerReceipt == 0 {
		reply = c.receipts.Subject
	}
	l.presence.mu.Lock()
	defer l.presence.mu.Unlock()
	if l.left.Err() == nil {
		l.write(c, reply)
	}
}

// checkReceipt ends the connection if a presence write was not stored.
func (c *Conn) checkReceipt(msg *nats.Msg) {
	var receipt struct {
		Sequence uint64 `json:"seq"`
	}
	if json.Unmarshal(msg.Data, &receipt) != nil || receipt.Sequence == 0 {
		c.fail(fmt.Errorf("the presence bucket did not take a write: %s%s", msg.Header.Get("Status"), msg.Data))
	}
}

// Depart writes offline, and waits at most a second for the broker to store it.
// No delivery, presence write or join follows. Acks and publishing work until Run's
// context ends.
func (l *Link) Depart() {
	if l.left.Err() != nil {
		return
	}
	l.leave(ErrLeft)
	ctx, cancel := context.WithTimeout(context.Background(), departureLimit)
	defer cancel()
	// A stuck socket can hold the presence lock, so the wait is kept apart.
	written := make(chan error, 1)
	go func() { written <- l.writeOffline(ctx) }()
	var err error
	select {
	case err = <-written:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil && !errors.Is(err, ErrDown) {
		l.config.Log.Warn("the departure was not confirmed; the seat's entry will expire", "cause", err)
	}
}

func (l *Link) writeOffline(ctx context.Context) error {
	l.presence.mu.Lock()
	c := l.presence.conn
	l.presence.record.Status, l.presence.record.Activity = Offline, ""
	l.presence.mu.Unlock()
	if !c.alive() {
		return ErrDown
	}
	c.stopPulls()
	defer l.moveBookmark(ctx, c)
	return l.writeConfirmed(ctx, c, func() error { return nil })
}
