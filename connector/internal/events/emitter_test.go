package events

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
	"github.com/seatcheck/seatcheck/connector/internal/turn"
	"github.com/seatcheck/seatcheck/internal/testbroker"
)

// sessions stands in for OpenCode's store.
type sessions struct {
	mu    sync.Mutex
	steps map[string][]host.Step
	reads int
	busy  bool
	err   error
}

func (s *sessions) edit(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *sessions) Steps(_ context.Context, session, _ string, _ time.Time) (steps []host.Step, err error) {
	s.edit(func() {
		s.reads++
		if err = s.err; err == nil {
			steps = slices.Clone(s.steps[session])
		}
	})
	return steps, err
}

func (s *sessions) Busy(context.Context, string) (busy bool, err error) {
	s.edit(func() { busy = s.busy })
	return busy, nil
}

// bench is an emitter's surroundings: a real broker and link, and a channel and a log of its own.
type bench struct {
	*WithT
	*sessions
	t       *testing.T
	broker  *testbroker.Broker
	link    *mesh.Link
	channel string
	path    string
	halts   chan error
	logged  *bytes.Buffer
}

func onBench(t *testing.T, maxPayload int32, test func(*bench)) {
	testbroker.Run(t, func(t *testing.T, broker *testbroker.Broker) {
		if maxPayload > 0 {
			broker.Restart(func(options *server.Options) { options.MaxPayload = maxPayload })
		}
		link := mesh.New(mesh.Config{
			Identity: settings.Identity{Space: "s", Owner: "local", Actor: "ada", UID: strings.Repeat("u", 26), Name: "ada"},
			Broker:   settings.Broker{Servers: testbroker.URL}, Dial: broker.Dial, Log: slog.New(slog.DiscardHandler),
			Dir: t.TempDir(), Arrived: func([]mesh.Arrival) {}, Changed: func(bool) {},
		})
		var running sync.WaitGroup
		running.Go(func() { _ = link.Run(t.Context()) })
		t.Cleanup(running.Wait)
		b := &bench{WithT: NewWithT(t), t: t, broker: broker, link: link}
		b.Expect(link.Await(t.Context())).Error().NotTo(HaveOccurred())
		test(b.fresh("events"))
	})
}

func (b bench) fresh(channel string) *bench {
	b.channel, b.path = channel, filepath.Join(b.t.TempDir(), "log")
	b.sessions, b.halts, b.logged = &sessions{steps: map[string][]host.Step{}}, make(chan error, 1), &bytes.Buffer{}
	return &b
}

func (b *bench) subject() string { return "cotal.s.chat.local.ada." + b.channel }

func (b *bench) start(session string) *Emitter { return b.startOn(b.link.Feed(b.channel), session) }

func (b *bench) startOn(feed Feed, session string) *Emitter {
	e := New(Options{
		Path: b.path, Source: b.sessions, Feed: feed, Logger: slog.New(slog.NewTextHandler(b.logged, nil)),
		Halted: func(err error) { b.halts <- err },
	})
	e.Start()
	b.t.Cleanup(func() { e.Close(b.t.Context()) })
	e.Follow(session, time.Time{})
	synctest.Wait()
	return e
}

func (b *bench) store(session string, step host.Step) {
	b.edit(func() {
		b.steps[session] = append(slices.DeleteFunc(b.steps[session], func(s host.Step) bool { return s.ID == step.ID }), step)
	})
}

// turn plays a finished turn that says some texts.
func (b *bench) turn(e *Emitter, session string, texts ...string) {
	step := doneStep(fmt.Sprint("step", len(b.steps[session])))
	step.Prompted, step.Outcome = true, turn.Finished
	for i, words := range texts {
		step.Records = append(step.Records, text(fmt.Sprint(step.ID, ".", i), words))
	}
	b.store(session, step)
	e.Output(session, step.ID)
	pass(gatherTime)
	e.Ended(session, turn.Finished)
	pass(ackTime)
}

// published outlines the broker's frames, having checked that each thread's are numbered from 1.
func (b *bench) published() string {
	chat, err := b.broker.JS.Stream(b.t.Context(), "CHAT_s")
	b.Expect(err).NotTo(HaveOccurred())
	var groups []group
	counts := map[string]int{}
	for next := uint64(1); ; {
		stored, err := chat.GetMsg(b.t.Context(), next, jetstream.WithGetMsgSubject(b.subject()))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return outline(groups)
		}
		var envelope struct{ Parts []frame }
		b.Expect(errors.Join(err, json.Unmarshal(stored.Data, &envelope))).To(Succeed())
		for _, f := range envelope.Parts {
			counts[f.ThreadID]++
			b.Expect(f.Seq).To(Equal(counts[f.ThreadID]))
			groups = append(groups, group{Events: f.Events})
		}
		next = stored.Sequence + 1
	}
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

var errKilled = errors.New("killed")

// fatalFeed ends its emitter at one of the points around a publish, and keeps the log as it was then.
type fatalFeed struct {
	Feed
	path       string
	pointsLeft int
	log        []byte
	point      string
}

func (f *fatalFeed) reach(point string) (err error) {
	if f.pointsLeft--; f.pointsLeft != 0 {
		return nil
	}
	f.point = point
	f.log, err = os.ReadFile(f.path)
	return errors.Join(errKilled, err)
}

func (f *fatalFeed) Room(ctx context.Context, thread string) (int, error) {
	if err := f.reach("mapped"); err != nil {
		return 0, err
	}
	return f.Feed.Room(ctx, thread)
}

func (f *fatalFeed) Append(ctx context.Context, post mesh.FeedPost) (uint64, error) {
	if err := f.reach("sealed"); err != nil {
		return 0, err
	}
	sequence, err := f.Feed.Append(ctx, post)
	return sequence, errors.Join(err, f.reach("stored by the broker"))
}

func TestAKillAtAnyPointLeavesNoGapAndNoDuplicate(t *testing.T) {
	const frames, pointsPerFrame = 4, 3
	onBench(t, 0, func(shared *bench) {
		for point := 1; point <= frames*pointsPerFrame; point++ {
			for variant, tornLine := range []string{"", `{"stored":`} {
				b := shared.fresh(fmt.Sprintf("events.%d.%d", point, variant))
				feed := &fatalFeed{Feed: b.link.Feed(b.channel), path: b.path, pointsLeft: point}
				e := b.startOn(feed, "old")
				b.turn(e, "old", "one")
				b.edit(func() { b.steps["old"][0].EndsTurn = true })
				b.turn(e, "old", "two")
				b.Expect(<-b.halts).To(MatchError(errKilled))

				b.Expect(os.WriteFile(b.path, append(feed.log, tornLine...), 0o600)).To(Succeed())
				// One restart is within the time for which the broker knows an id, and one is after it.
				pass(time.Duration(variant) * 121 * time.Second)
				b.turn(b.start("new"), "new", "three")
				b.Expect(b.published()).To(Equal("( one ) ( two ) ( three )"), "killed at point %d, %s", point, feed.point)
			}
		}
	})
}

func TestABurstOfOutputIsReadOnceAndAnEndHardlyWaits(t *testing.T) {
	onBench(t, 0, func(b *bench) {
		e := b.start("ses")
		b.store("ses", host.Step{ID: "s1"})
		for range 10 {
			e.Output("ses", "s1")
			pass(gatherTime / 10)
		}
		b.Expect(b.published()).To(Equal("("))
		b.Expect(b.reads).To(Equal(1))

		b.store("ses", doneStep("s1", text("a", "one")))
		e.Output("ses", "s1")
		e.Ended("ses", turn.Finished)
		pass(ackTime)
		b.Expect(b.published()).To(Equal("( one )"))
		pass(gatherTime)
		b.Expect(b.reads).To(Equal(2))
	})
}

func TestFramesAreSplitToTheBrokersLimit(t *testing.T) {
	onBench(t, 2048, func(b *bench) {
		var texts []string
		for size := 1000; size < 1400; size += 25 {
			texts = append(texts, strings.Repeat("x", size))
		}
		b.turn(b.start("ses"), "ses", slices.Concat(texts, []string{"end"})...)

		words := strings.Fields(b.published())
		sent := words[1 : len(words)-2]
		b.Expect(sent).To(And(Not(BeEmpty()), Equal(texts[:len(sent)])))
		b.Expect(words[len(words)-2:]).To(HaveExactElements("end", ")"))
		b.Expect(strings.Count(b.logged.String(), "over the broker's max_payload")).To(And(BeNumerically(">", 0), Equal(len(texts)-len(sent))))
		b.Expect(b.halts).To(BeEmpty())
	})
}

func TestAnotherWriterHaltsTheEmitterUntilItsNextStart(t *testing.T) {
	for name, unconfirmed := range map[string]bool{"at the first try": false, "at a later try": true} {
		t.Run(name, func(t *testing.T) {
			onBench(t, 0, func(b *bench) {
				e := b.start("old")
				b.turn(e, "old", "one")
				b.Expect(b.broker.JS.Publish(b.t.Context(), b.subject(), []byte("{}"))).Error().NotTo(HaveOccurred())
				if unconfirmed {
					b.broker.Stall()
				}
				b.turn(e, "old", "two")
				b.Expect(<-b.halts).To(MatchError(ContainSubstring("something else has written to the channel")))
				b.Expect(b.published()).To(Equal("( one )"))

				b.start("new")
				b.Expect(b.published()).To(Equal("( one ) ( two )"))
			})
		})
	}
}

func TestANewLogJoinsAChannelThatHasFrames(t *testing.T) {
	onBench(t, 0, func(b *bench) {
		b.turn(b.start("old"), "old", "one")
		b = b.fresh(b.channel)
		b.turn(b.start("new"), "new", "two")
		b.Expect(b.published()).To(Equal("( one ) ( two )"))
	})
}

func TestASecondEmitterOnOneLogHalts(t *testing.T) {
	onBench(t, 0, func(b *bench) {
		first := b.start("ses")
		b.start("other")
		b.Expect(b.halts).To(Receive(MatchError(ContainSubstring("already running"))))
		b.turn(first, "ses", "one")
		b.Expect(b.published()).To(Equal("( one )"))
	})
}

func TestACloseWaitsAWhileForItsLastStep(t *testing.T) {
	onBench(t, 0, func(b *bench) {
		e := b.start("ses")
		b.store("ses", host.Step{ID: "s1"})
		e.Output("ses", "s1")
		e.Ended("ses", turn.Stopped)
		pass(settleLimit / 2)
		b.store("ses", doneStep("s1", text("a", "partial")))
		e.Output("ses", "s1")
		pass(gatherTime)
		b.Expect(b.published()).To(Equal("( partial )"))

		b.store("ses", host.Step{ID: "s2", Prompted: true, Records: []host.Record{tool("b", "c", false)}})
		e.Output("ses", "s2")
		e.Ended("ses", turn.Failed)
		pass(settleLimit)
		b.Expect(b.published()).To(Equal("( partial ) ( +c -c !"))
	})
}

func TestAQuietRunIsClosedOnlyOnceItsSessionIsIdle(t *testing.T) {
	onBench(t, 0, func(b *bench) {
		e := b.start("ses")
		b.edit(func() { b.busy = true })
		b.store("ses", host.Step{ID: "s1"})
		e.Output("ses", "s1")
		pass(10 * silenceLimit)
		b.Expect(b.published()).To(Equal("("))
		b.edit(func() { b.busy = false })
		pass(silenceLimit)
		b.Expect(b.published()).To(Equal("( !"))
	})
}

func TestAReadThatFailsIsTriedAgain(t *testing.T) {
	onBench(t, 0, func(b *bench) {
		e := b.start("ses")
		b.edit(func() { b.err = errors.New("no answer") })
		b.turn(e, "ses", "one")
		pass(10 * readLimit)
		b.Expect(b.published()).To(BeEmpty())
		b.edit(func() { b.err = nil })
		pass(readRetry)
		b.Expect(b.published()).To(Equal("( one )"))
	})
}

func TestASessionThatCannotBeReadIsLeftInTheEnd(t *testing.T) {
	onBench(t, 0, func(b *bench) {
		e := b.start("old")
		b.store("old", host.Step{ID: "s1"})
		e.Output("old", "s1")
		pass(gatherTime)
		b.edit(func() { b.err = errors.New("no answer") })
		e.Follow("new", time.Time{})
		pass(readLimit)
		b.Expect(b.published()).To(Equal("( )"))
		b.Expect(strings.Count(b.logged.String(), "cannot read its session")).To(Equal(1))
	})
}
