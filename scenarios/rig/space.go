package rig

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The one space of the rig, and its names on the wire.
const (
	Space = "check"
	// Prefix starts every subject of the space.
	Prefix = "cotal." + Space
	// Owner is the owner of every principal.
	Owner = "local"

	ChatStream     = "CHAT_" + Space
	DMStream       = "DM_" + Space
	TaskStream     = "TASK_" + Space
	PresenceBucket = "cotal_presence_" + Space
	ChannelsBucket = "cotal_channels_" + Space

	// PresenceTTL is how long a presence entry lives without a heartbeat.
	PresenceTTL = 6 * time.Second
)

// createSpace makes the streams and buckets, so that a peer can write before a seat has joined.
func (b *Broker) createSpace() {
	const perSubject, daemonWindow = 1000, 2 * time.Hour
	for _, stream := range []jetstream.StreamConfig{
		{Name: ChatStream, Subjects: []string{Prefix + ".chat.>"}, MaxMsgsPerSubject: perSubject, AllowDirect: true},
		{Name: DMStream, Subjects: []string{Prefix + ".inst.>"}},
		{Name: TaskStream, Subjects: []string{Prefix + ".svc.>"}, Retention: jetstream.WorkQueuePolicy},
		{Name: "INBOX_" + Space, Subjects: []string{Prefix + ".dinbox.>"}, MaxMsgsPerSubject: perSubject, Duplicates: daemonWindow},
		{Name: "DLV_" + Space, Subjects: []string{Prefix + ".dlv.>"}, MaxMsgsPerSubject: perSubject, Duplicates: daemonWindow},
	} {
		b.createStream(stream)
	}
	ctx := context.Background()
	must(b.JetStream.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: PresenceBucket, TTL: PresenceTTL, Storage: jetstream.MemoryStorage}))
	must(b.JetStream.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: ChannelsBucket, Storage: b.storage}))
}

func (b *Broker) createStream(config jetstream.StreamConfig) {
	config.Storage = b.storage
	must(b.JetStream.CreateStream(context.Background(), config))
}

// Provision creates the seat's consumers with the world's ack wait, as a provisioner would.
func (s *Seat) Provision() {
	s.world.createConsumer(DMStream, s.dmConsumer())
	if s.Role != "" {
		s.world.createConsumer(TaskStream, roleConsumer(s.Role))
	}
	s.hasConsumers.Store(true)
}

func (s *Seat) dmConsumer() jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable:       s.consumer("dm"),
		FilterSubject: Prefix + ".inst." + s.Principal() + ".>",
		DeliverPolicy: jetstream.DeliverNewPolicy,
	}
}

// consumer is the name of one of the seat's own consumers.
func (s *Seat) consumer(kind string) string { return kind + "_" + Owner + "-" + s.Actor + "-" + s.UID }

func roleConsumer(role string) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{Durable: "svc_" + role, FilterSubject: Prefix + ".svc." + role + ".>"}
}

func (w *World) createConsumer(stream string, config jetstream.ConsumerConfig) {
	config.AckWait = w.AckWait
	if _, err := w.Broker.JetStream.CreateConsumer(w.ctx, stream, config); !errors.Is(err, jetstream.ErrConsumerExists) {
		check(err)
	}
}
