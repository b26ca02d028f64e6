package mesh

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	. "github.com/onsi/gomega"
)

func TestBootChannelsAreBackfilledOnceAsTheRegistryAllows(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.register("=defaults", `{"replayWindow":"1m"}`)
		w.register("team.secret", `{"replay":false}`)
		w.register("ops", `{"replayWindow":"1d"}`)
		w.post("ops", "under the floor")
		w.post("ops", "old, in its window")
		w.post("team.api", "old, outside its window")
		pass(2 * time.Minute)
		w.post("team.secret", "not replayed")
		w.post("team.api", "recent")
		w.config.Channels.Subscribe, w.config.Channels.BackfillFloor = []string{"ops", "team.>"}, 1
		w.start()
		history := w.take()
		w.Expect(texts(history)).To(Equal([]string{"old, in its window", "recent"}))
		w.Expect(history).To(HaveEach(HaveField("Historical", true)))

		w.Expect(w.link.Reconnect(w.t.Context())).To(Succeed())
		w.post("team.secret", "live", " ADA ")
		w.Expect(w.take()).To(HaveExactElements(And(
			HaveField("Target", "team.secret"), HaveField("Historical", false), HaveField("Mention", true), HaveField("Recallable", false))))
	})
}

func TestJoinAndLeave(t *testing.T) {
	inWorld(t, func(w *world) {
		ctx := w.t.Context()
		w.provision()
		w.start()
		w.post("team.api", "before")
		w.Expect(w.link.Join(ctx, "team.api")).To(Equal(1))
		w.Expect(w.link.Join(ctx, "team.api")).To(BeZero())
		w.Expect(w.link.Join(ctx, "team.*")).To(BeZero(), "that history has been shown")
		w.Expect(w.link.Join(ctx, "board")).Error().To(MatchError(ContainSubstring("allowSubscribe")))
		w.post("team.api", "once")
		w.Expect(w.link.Publish(ctx, Message{Kind: Channel, Target: "team.api", Text: "my own"})).Error().NotTo(HaveOccurred())
		w.Expect(texts(w.take())).To(Equal([]string{"before", "once"}))

		w.Expect(w.link.Leave(ctx, "team.api")).To(Succeed())
		w.post("team.api", "through the pattern")
		w.Expect(w.link.Leave(ctx, "team.*")).To(Succeed())
		w.post("team.api", "unheard")
		w.Expect(texts(w.take())).To(Equal([]string{"through the pattern"}))
		w.Expect(w.link.Leave(ctx, "team.*")).To(MatchError(ContainSubstring("has not joined")))
	})
}

// tapped calls a function before each write.
type tapped struct {
	net.Conn
	before func(data []byte)
}

func (t *tapped) Write(data []byte) (int, error) {
	t.before(data)
	return t.Conn.Write(data)
}

func TestAPostMadeAsTheSeatSubscribesIsNotLost(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.config.Channels.Subscribe = []string{"ops"}
		w.config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := w.Dial(ctx, network, address)
			return &tapped{conn, func(data []byte) {
				if bytes.Contains(data, []byte("SUB cotal.s.chat.*.*.ops ")) {
					w.Expect(w.JS.Publish(w.t.Context(), "cotal.s.chat.local.bob.ops", []byte(fromBob("just before")))).Error().NotTo(HaveOccurred())
				}
			}}, err
		}
		w.start()
		w.Expect(texts(w.take())).To(Equal([]string{"just before"}))
	})
}

func TestEventFramesAreNotHeard(t *testing.T) {
	inWorld(t, func(w *world) {
		const frame = `{"id":"f","from":{"id":"local.bob"},"parts":[{"kind":"ag-ui.frame"}]}`
		w.provision()
		w.config.Channels.Subscribe = []string{">"}
		w.publish("cotal.s.chat.local.bob.events.local.bob", frame)
		w.start()
		w.publish("cotal.s.chat.local.bob.events.local.bob", frame)
		w.post("events.planning", "words")
		w.Expect(texts(w.take())).To(Equal([]string{"words"}))
	})
}

func TestALongHistoryIsReadToItsEnd(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		for i := range 600 {
			w.post("ops", strconv.Itoa(i))
		}
		w.Expect(w.JS.CreateConsumer(w.t.Context(), "CHAT_s", jetstream.ConsumerConfig{Name: "chathist_local-ada-" + uid, InactiveThreshold: time.Hour})).
			Error().NotTo(HaveOccurred(), "a consumer left by a crash")
		w.config.Channels.Subscribe = []string{"ops"}
		w.start()
		history := texts(w.take())
		w.Expect(history).To(HaveLen(600))
		w.Expect([]string{history[0], history[599]}).To(Equal([]string{"0", "599"}))
	})
}

func TestRecallReadsWhatFollowsATime(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.config.Channels.Subscribe = []string{"team.>", "team.api", "ops"}
		w.start()
		w.post("ops", "early")
		pass(time.Second)
		since := time.Now()
		w.post("ops", "first")
		pass(time.Second)
		w.post("team.api", "second")
		posts, more, err := w.link.Recall(w.t.Context(), since, 0, func(string) bool { return true })
		w.Expect(texts(posts), more, err).To(Equal([]string{"first", "second"}))
	})
}

func TestPublish(t *testing.T) {
	inWorld(t, func(w *world) {
		ctx := w.t.Context()
		w.provision()
		w.start()
		wire, err := w.Conn.SubscribeSync("cotal.s.>")
		w.Expect(err).NotTo(HaveOccurred())
		w.Expect(w.Conn.Flush()).To(Succeed())
		w.link.SetContext("ses_1")
		post := Message{Kind: Channel, Target: "ops", Text: "hi", ID: "m1", Mentions: []string{" Bob", "bob", ""}, AfterSequence: new(uint64(0))}
		w.Expect(w.link.Publish(ctx, post)).To(Equal(Receipt{Sequence: 1}))
		msg, err := wire.NextMsg(time.Second)
		w.Expect(err).NotTo(HaveOccurred())
		w.Expect(msg.Subject).To(Equal("cotal.s.chat.local.ada.ops"))
		w.Expect(msg.Data).To(MatchJSON(`{"id":"m1","ts":` + strconv.FormatInt(time.Now().UnixMilli(), 10) + `,"space":"s",
			"from":{"id":"local.ada","name":"Ada","role":"dev"},"channel":"ops","mentions":["bob"],
			"parts":[{"kind":"text","text":"hi"}],"contextId":"ses_1"}`))

		post.ID, post.Part = "m2", json.RawMessage(`{"kind":"x.y"}`)
		w.Expect(w.link.Publish(ctx, post)).Error().To(MatchError(&FeedMoved{Expected: 0, Last: 1}))
		w.Expect(w.link.Publish(ctx, Message{Kind: Channel, Target: "ops", ID: "m1"})).To(Equal(Receipt{Sequence: 1}), "a repeat is not stored")
		w.Expect(w.link.Publish(ctx, Message{Kind: DM, Target: "local.bob", Text: strings.Repeat("x", 1<<20)})).Error().To(MatchError(ErrTooLarge))
		for _, kind := range []Kind{DM, Role, Channel} {
			w.Expect(w.link.Publish(ctx, Message{Kind: kind, Target: "local.a b\r\n"})).Error().To(MatchError(ContainSubstring("is not a")))
		}
	})
}

func TestReplayWindows(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "2d": 48 * time.Hour, "": 0, "h": 0, "-1h": 0, "5w": 0, "4000000000d": 0} {
		if got := parseWindow(text); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestWhatTheBrokerDeniesIsToldAndStopsNothingElse(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Restart(func(options *server.Options) {
			options.NoAuthUser = "test"
			options.Users = []*server.User{{Username: "test"}, {Username: "ada", Password: "pw", Permissions: &server.Permissions{
				Publish:   &server.SubjectPermission{Deny: []string{"cotal.s.chat.>"}},
				Subscribe: &server.SubjectPermission{Deny: []string{"cotal.s.chat.*.*.team.>"}},
			}}}
		})
		w.provision()
		w.config.Broker.User, w.config.Broker.Password = "ada", "pw"
		w.config.Channels.Subscribe = []string{"team.api", "ops"}
		w.start()
		w.Expect(w.link.Join(w.t.Context(), "team.web")).Error().To(MatchError(ErrDenied))
		w.Expect(w.link.Joined()).To(HaveExactElements(HaveField("Name", "ops")))
		w.Expect(w.link.Publish(w.t.Context(), Message{Kind: Channel, Target: "ops"})).Error().To(MatchError(ErrDenied))
	})
}

func TestAReconnectReadsOnlyWhatItMissed(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.register("team.off", `{"replay":false}`)
		w.config.Channels.Subscribe = []string{"ops", "team.>"}
		w.start()
		for _, text := range []string{"long before", "just before"} {
			pass(3 * heartbeat)
			w.post("ops", text)
		}
		w.take()
		w.Cut()
		w.post("ops", "missed")
		w.post("team.off", "not to be read again")
		w.Mend()
		pass(joinRetry)
		w.Expect(w.take()).To(HaveExactElements(And(HaveField("Text", "missed"), HaveField("Historical", false))))
	})
}

func TestPostsThatAFloodPushesOutAreReadAfterAll(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		busy, arrived := make(chan struct{}), w.config.Arrived
		w.config.Channels.Subscribe, w.config.Arrived = []string{"team.>"}, func(arrivals []Arrival) { <-busy; arrived(arrivals) }
		w.start()
		const posts = queueLength + 100
		for i := range posts {
			w.post("team.n"+strconv.Itoa(i%3), strconv.Itoa(i))
		}
		close(busy)
		pass(2 * heartbeat)
		w.Expect(w.take()).To(HaveLen(posts))
	})
}
