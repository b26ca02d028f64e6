package mesh

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/connector/internal/settings"
	"github.com/seatcheck/seatcheck/internal/testbroker"
)

const (
	uid      = "abcdefghijklmnopqrstuvwxyz"
	pullSize = 20
)

var ada = settings.Identity{Space: "s", Owner: "local", Actor: "ada", UID: uid, Name: "Ada", Role: "dev", Kind: "agent"}

// world is a broker, and a link to it that has yet to start.
type world struct {
	*testbroker.Broker
	*WithT
	t      *testing.T
	config Config
	link   *Link
	ended  chan error

	mu       sync.Mutex
	arrivals []Arrival
	changes  []bool
}

func inWorld(t *testing.T, test func(*world)) {
	t.Helper()
	testbroker.Run(t, func(t *testing.T, broker *testbroker.Broker) {
		w := &world{Broker: broker, WithT: NewWithT(t), t: t, ended: make(chan error, 1)}
		w.config = Config{
			Identity: ada, Dir: t.TempDir(), Broker: settings.Broker{Servers: testbroker.URL},
			Channels: settings.Channels{AllowSubscribe: []string{"team.>", "ops"}},
			Dial:     broker.Dial, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
			Arrived: func(arrivals []Arrival) {
				w.mu.Lock()
				defer w.mu.Unlock()
				w.arrivals = append(w.arrivals, arrivals...)
			},
			Changed: func(up bool) {
				w.mu.Lock()
				defer w.mu.Unlock()
				w.changes = append(w.changes, up)
			},
		}
		test(w)
	})
}

// provision makes the space in memory, which is quicker than the seat's files.
func (w *world) provision() {
	for _, stream := range (names{ada}).streams() {
		stream.Storage = jetstream.MemoryStorage
		w.Expect(w.JS.CreateStream(w.t.Context(), stream)).Error().NotTo(HaveOccurred())
	}
	for _, bucket := range (names{ada}).buckets() {
		bucket.Storage = jetstream.MemoryStorage
		w.Expect(w.JS.CreateKeyValue(w.t.Context(), bucket)).Error().NotTo(HaveOccurred())
	}
}

func (w *world) start() {
	w.link = New(w.config)
	w.link.SetIntake(Intake{DMs: pullSize, Request: true})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { w.ended <- w.link.Run(ctx) })
	w.t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	pass(time.Second)
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) publish(subject, body string) {
	w.t.Helper()
	w.Expect(w.JS.Publish(w.t.Context(), subject, []byte(body))).Error().NotTo(HaveOccurred())
	synctest.Wait()
}

func fromBob(text string, mentions ...string) string {
	list, _ := json.Marshal(mentions)
	return fmt.Sprintf(`{"id":%q,"ts":%d,"from":{"id":"local.bob","name":"bob"},"mentions":%s,"parts":[{"kind":"text","text":%[1]q}]}`,
		text, time.Now().UnixMilli(), list)
}

func (w *world) dm(text string)  { w.publish("cotal.s.inst.local.ada.local.bob", fromBob(text)) }
func (w *world) ask(text string) { w.publish("cotal.s.svc.dev.local.bob", fromBob(text)) }

func (w *world) post(channel, text string, mentions ...string) {
	w.publish("cotal.s.chat.local.bob."+channel, fromBob(text, mentions...))
}

func (w *world) register(channel, entry string) { w.publish("$KV.cotal_channels_s."+channel, entry) }

// take returns what has arrived since it was last called.
func (w *world) take() []Arrival {
	pass(10 * time.Millisecond)
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.arrivals
	w.arrivals = nil
	return taken
}

func texts(arrivals []Arrival) []string {
	var list []string
	for _, arrival := range arrivals {
		list = append(list, arrival.Text)
	}
	return list
}

func (w *world) linkChanges() []bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changes
}

func (w *world) consumer(stream, name string) *jetstream.ConsumerInfo {
	w.t.Helper()
	synctest.Wait()
	consumer, err := w.JS.Consumer(w.t.Context(), stream, name)
	w.Expect(err).NotTo(HaveOccurred())
	return consumer.CachedInfo()
}

func (w *world) dms() *jetstream.ConsumerInfo { return w.consumer("DM_s", "dm_local-ada-"+uid) }
