package mesh

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	. "github.com/onsi/gomega"
)

func TestJoinMakesAnOpenSpaceFromABareBroker(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		var streams []string
		for name := range w.JS.StreamNames(w.t.Context()).Name() {
			streams = append(streams, name)
		}
		w.Expect(streams).To(ConsistOf("CHAT_s", "DM_s", "TASK_s", "INBOX_s", "DLV_s", "KV_cotal_presence_s", "KV_cotal_channels_s"))
		w.Expect(w.dms().Config).To(And(
			HaveField("FilterSubject", "cotal.s.inst.local.ada.>"), HaveField("AckWait", time.Minute), HaveField("InactiveThreshold", dmLifetime)))
		w.Expect(w.consumer("TASK_s", "svc_dev").Config.FilterSubject).To(Equal("cotal.s.svc.dev.>"))
	})
}

func TestJoinSkipsOldDMsAndKeepsAConsumerThatExists(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.Expect(w.JS.CreateConsumer(w.t.Context(), "TASK_s", jetstream.ConsumerConfig{
			Durable: "svc_dev", FilterSubject: "cotal.s.svc.dev.>", AckWait: 5 * time.Second,
		})).Error().NotTo(HaveOccurred())
		w.dm("for an earlier life")
		w.ask("queued")
		w.start()
		w.Expect(w.take()).To(HaveExactElements(And(
			HaveField("Text", "queued"), HaveField("Kind", Role), HaveField("Target", "dev"), HaveField("Delivery.AckWait", 5*time.Second))))
	})
}

func TestJoinWaitsForABrokerThatIsDown(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.Cut()
		w.start()
		pass(time.Minute)
		state, problem := w.link.State()
		w.Expect(state).To(Equal(Connecting))
		w.Expect(problem).To(MatchError(ContainSubstring("COTAL_SERVERS")))
		w.Mend()
		pass(joinRetry)
		w.Expect(w.linkChanges()).To(Equal([]bool{true}))
	})
}

func TestJoinGivesUpOnABrokerThatNeverComes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Cut()
		w.start()
		pass(firstJoinLimit + joinRetry)
		w.Expect(w.ended).To(Receive(MatchError(ContainSubstring("cannot reach the broker"))))
	})
}

func TestJoinReportsARefusedLogin(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Restart(func(options *server.Options) { options.Authorization = "right" })
		w.config.Broker.Token = "wrong-token"
		w.start()
		w.Expect(w.ended).To(Receive(MatchError(And(ContainSubstring("COTAL_TOKEN"), Not(ContainSubstring("wrong-token"))))))
	})
}

func TestAFileOfAuthoritiesIsReadOnlyForTLS(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.config.Broker.CAFile = "missing.pem"
		w.start()
		w.Expect(w.linkChanges()).To(Equal([]bool{true}))

		w.config.Broker.TLS = true
		w.Expect(New(w.config).Run(w.t.Context())).To(MatchError(ContainSubstring("missing.pem")))
	})
}

func TestOnlyBrokersFrom212AreAccepted(t *testing.T) {
	for version, accepted := range map[string]bool{"2.11.9": false, "1.20.0": false, "": false, "2.12.0-RC.1": true, "3.0.0": true} {
		if err := checkVersion(version); (err == nil) != accepted {
			t.Errorf("version %q: got %v", version, err)
		}
	}
}

func TestDeliveriesAreRenewedRedeliveredAndAcked(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.start()
		w.dm("hello")
		first := w.take()[0].Delivery
		pass(50 * time.Second)
		w.Expect(first.Renew()).To(Succeed())
		pass(50 * time.Second)
		w.Expect(w.take()).To(BeEmpty())

		pass(11 * time.Second)
		second := w.take()[0].Delivery
		w.Expect(second.Count).To(BeEquivalentTo(2))
		w.Expect(second.Source()).To(Equal(first.Source()))
		second.Ack()
		w.Expect(w.dms().NumAckPending).To(BeZero())
		w.Expect(w.linkChanges()).To(Equal([]bool{true}))
	})
}

func TestABacklogLongerThanOnePullArrivesInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.start()
		w.link.SetIntake(Intake{})
		w.Expect(w.link.Reconnect(w.t.Context())).To(Succeed())
		var sent []string
		for i := range 2*pullSize + 1 {
			sent = append(sent, strconv.Itoa(i))
			w.dm(sent[i])
		}
		w.Expect(w.take()).To(BeEmpty())
		w.link.SetIntake(Intake{DMs: pullSize})
		w.Expect(texts(w.take())).To(Equal(sent))
	})
}

func TestRequestsStayWithTheBrokerUntilTheyAreAskedFor(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.start()
		w.link.SetIntake(Intake{})
		pass(time.Second)
		for _, text := range []string{"one", "two", strings.Repeat("long ", 1000)} {
			w.ask(text)
		}
		w.Expect(w.take()).To(BeEmpty())

		w.link.Gather(w.t.Context(), 10, 2000, false)
		gathered := w.take()
		w.Expect(texts(gathered)).To(Equal([]string{"one", "two"}))
		gathered[1].Delivery.Return()
		pass(time.Second)
		w.link.Gather(w.t.Context(), 1, 2000, false)
		w.Expect(texts(w.take())).To(Equal([]string{"two"}))
		w.Expect(w.linkChanges()).To(Equal([]bool{true}))
	})
}

func TestOfTwoSeatsThatJoinAtOnceWithOneAddressOneIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		ctx, cancel := context.WithCancel(w.t.Context())
		ended := make(chan error, 2)
		for range 2 {
			w.config.Dir = w.t.TempDir()
			link := New(w.config)
			go func() { ended <- link.Run(ctx) }()
		}
		pass(presenceLifetime)
		w.Expect(ended).To(Receive(MatchError(ContainSubstring("is running with the address local.ada"))))
		w.Expect(w.linkChanges()).To(Equal([]bool{true}))
		cancel()
		w.Expect(<-ended).To(Succeed())
	})
}

func TestABadEnvelopeIsTerminatedAndBlocksNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.start()
		w.publish("cotal.s.inst.local.ada.local.bob", "")
		w.publish("cotal.s.inst.local.ada.local.eve", fromBob("spoofed"))
		w.dm("good")
		w.Expect(texts(w.take())).To(Equal([]string{"good"}))
		w.Expect(w.dms().NumAckPending).To(Equal(1))
	})
}

func TestACutLinkKeepsAcksAndDropsRenewals(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.start()
		w.dm("done")
		w.dm("held")
		arrivals := w.take()
		w.Cut()
		pass(40 * time.Second)
		arrivals[0].Delivery.Ack()
		w.Expect(arrivals[1].Delivery.Renew()).To(MatchError(ErrDown))
		w.Mend()
		pass(21 * time.Second)
		w.Expect(texts(w.take())).To(Equal([]string{"held"}))
		w.Expect(w.linkChanges()).To(Equal([]bool{true, false, true}))
	})
}

func TestAnOldAckNeverSettlesAMessageOfANewStream(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.start()
		w.dm("old")
		old := w.take()[0].Delivery
		w.Restart(func(*server.Options) {})
		pass(joinRetry)
		w.dm("new")
		w.Expect(w.take()[0].Delivery.Sequence).To(Equal(old.Sequence))

		old.Ack()
		w.Expect(old.Renew()).To(MatchError(ErrGone))
		w.Expect(w.dms().NumAckPending).To(Equal(1))
	})
}

func TestDMsOutlastAnOutageThatEndsTheirConsumer(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		w.dm("for an earlier life")
		w.start()
		for _, text := range []string{"first outage", "second outage"} {
			created := w.dms().Created
			w.Cut()
			w.dm(text)
			w.Expect(w.JS.DeleteConsumer(w.t.Context(), "DM_s", w.dms().Name)).To(Succeed())
			w.Mend()
			pass(joinRetry)
			w.Expect(w.dms().Created).NotTo(Equal(created))
			arrivals := w.take()
			w.Expect(texts(arrivals)).To(Equal([]string{text}))
			arrivals[0].Delivery.Ack()
			pass(heartbeat)
		}
	})
}

func TestALinkThatIsCutIsNotReadyWhileItsCallerIsBusy(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision()
		busy := make(chan struct{})
		defer close(busy)
		w.config.Arrived = func([]Arrival) { <-busy }
		w.start()
		w.dm("slow to take")
		w.Cut()
		state, problem := w.link.State()
		w.Expect(state).To(Equal(Disconnected))
		w.Expect(problem).To(HaveOccurred())
	})
}

func TestTheLinkMendsItself(t *testing.T) {
	for name, harm := range map[string]func(*world) error{
		"deleted consumer": func(w *world) error { return w.JS.DeleteConsumer(w.t.Context(), "TASK_s", "svc_dev") },
		"deleted presence": func(w *world) error { return w.JS.DeleteKeyValue(w.t.Context(), "cotal_presence_s") },
		"silent link":      func(w *world) error { w.Stall(); return nil },
		"reconnect":        func(w *world) error { return w.link.Reconnect(w.t.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.provision()
				w.start()
				w.Expect(harm(w)).To(Succeed())
				pass(35 * time.Second)
				w.ask("after")
				w.Expect(texts(w.take())).To(Equal([]string{"after"}))
				w.Expect(w.linkChanges()).To(Equal([]bool{true, false, true}))
				w.Expect(w.link.Roster(w.t.Context())).To(HaveExactElements(HaveField("Status", Idle)))
			})
		})
	}
}
