package rig

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// answerLimit replaces the few seconds that NATS allows for a login, a write or an answer, which a busy machine can exceed.
const answerLimit = time.Minute

// BrokerSpec describes a broker. The zero value is an open one with the space's streams, which it forgets when it stops.
type BrokerSpec struct {
	// Durable has the streams survive a restart.
	Durable bool
	// Bare leaves it to the seat to create the streams and buckets.
	Bare bool
	// Configure may change the server's options.
	Configure func(*server.Options)
	// Login is how the rig's own connections log in.
	Login []nats.Option
}

// Broker is a real nats-server with JetStream. It has no port: each client reaches it through a [Link].
type Broker struct {
	// Conn and JetStream are the rig's own connection, which the history does not see.
	// They are replaced when the broker restarts.
	Conn      *nats.Conn
	JetStream jetstream.JetStream

	spec    BrokerSpec
	dir     string
	storage jetstream.StorageType
	// sent numbers the envelopes, so that worlds which share the broker never repeat an id.
	sent int

	mu     sync.Mutex
	server *server.Server
}

// StartBroker starts a broker for worlds to share under virtual time. It keeps any files under dir.
func StartBroker(dir string, spec BrokerSpec) (*Broker, error) {
	return startBroker(dir, spec, jetstream.MemoryStorage)
}

func startBroker(dir string, spec BrokerSpec, storage jetstream.StorageType) (*Broker, error) {
	if spec.Durable {
		storage = jetstream.FileStorage
	}
	b := &Broker{spec: spec, dir: filepath.Join(dir, "broker"), storage: storage}
	if failure := Catch(b.start); failure != nil {
		b.Close()
		return nil, failure
	}
	return b, nil
}

func (b *Broker) start() {
	options := &server.Options{DontListen: true, JetStream: true, NoSigs: true, NoLog: true, StoreDir: b.dir}
	options.MaxClosedClients = 1 // or a shared broker keeps ten thousand for its monitor
	options.AuthTimeout, options.WriteDeadline = answerLimit.Seconds(), answerLimit
	if b.spec.Configure != nil {
		b.spec.Configure(options)
	}
	started := must(server.NewServer(options))
	started.Start()
	// Links see the server only once the streams exist.
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.server = started
	}()
	b.Conn, b.JetStream = b.connect("", nats.InProcessServer(started), nats.NoReconnect())
	if !b.spec.Bare {
		b.createSpace()
	}
}

// connect opens one of the rig's own connections.
func (b *Broker) connect(url string, options ...nats.Option) (*nats.Conn, jetstream.JetStream) {
	conn := must(nats.Connect(url, slices.Concat(b.spec.Login, options, []nats.Option{nats.Timeout(answerLimit)})...))
	return conn, must(jetstream.New(conn, jetstream.WithDefaultTimeout(answerLimit)))
}

// Close shuts the broker down.
func (b *Broker) Close() {
	b.mu.Lock()
	stopping := b.server
	b.server = nil
	b.mu.Unlock()
	if b.Conn != nil {
		b.Conn.Close()
	}
	if stopping != nil {
		stopping.Shutdown()
		stopping.WaitForShutdown()
	}
}

// Up reports whether the broker is running.
func (b *Broker) Up() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.server != nil
}

func (b *Broker) dial() (net.Conn, error) {
	b.mu.Lock()
	running := b.server
	b.mu.Unlock()
	if running == nil {
		return nil, errors.New("the broker is down")
	}
	return running.InProcessConn()
}

// empty removes every consumer and message, for the next world.
func (b *Broker) empty() {
	ctx := context.Background()
	for info := range b.JetStream.ListStreams(ctx).Info() {
		if info.State.Consumers == 0 && info.State.Msgs == 0 {
			continue
		}
		stream := must(b.JetStream.Stream(ctx, info.Config.Name))
		for name := range stream.ConsumerNames(ctx).Name() {
			check(stream.DeleteConsumer(ctx, name))
		}
		check(stream.Purge(ctx))
	}
}

// StopBroker shuts the broker down. Unless it is durable, it forgets its messages and consumers.
func (w *World) StopBroker() {
	down := history.Entry{Kind: history.BrokerDown}
	if !w.Broker.spec.Durable {
		down.Detail = history.Forgetting
		for _, seat := range w.seats {
			seat.hasConsumers.Store(false)
		}
	}
	w.Record(down)
	w.Broker.Close()
	if !w.Broker.spec.Durable {
		check(os.RemoveAll(w.Broker.dir))
	}
	w.Settle()
}

// RestartBroker starts a broker that was stopped.
func (w *World) RestartBroker() {
	w.Record(history.Entry{Kind: history.BrokerUp})
	w.Broker.start()
	w.Manager.resume()
	w.Settle()
}
