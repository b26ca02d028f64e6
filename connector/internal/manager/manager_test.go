package manager

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/connector/internal/mesh"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
	"github.com/seatcheck/seatcheck/internal/testbroker"
)

const (
	replyPrefix = "cotal.s.ep.reply.manager.boss.7.local.ada.uid."
	onceRow     = `{"goalId":"g1","once":true,"payload":"{\"context\":\"do it\",\"once\":{\"spawner\":\"lead\"}}"}`
	unavailable = `"ok":false,"error":{"code":"unavailable","message":"later"}`
)

// world is a client and a manager that answers each command as it was last told.
type world struct {
	*testbroker.Broker
	*WithT
	t      *testing.T
	client *Client
	listed chan Pending

	mu       sync.Mutex
	answers  map[string]string
	requests map[string][]request
}

func inWorld(t *testing.T, test func(*world)) {
	t.Helper()
	testbroker.Run(t, func(t *testing.T, broker *testbroker.Broker) {
		w := &world{
			Broker: broker, WithT: NewWithT(t), t: t, listed: make(chan Pending, 16),
			answers: map[string]string{}, requests: map[string][]request{},
		}
		w.Expect(w.JS.CreateStream(t.Context(), jetstream.StreamConfig{
			Name: "EPC_s", Subjects: []string{"cotal.s.epc.>"}, AllowDirect: true, Storage: jetstream.MemoryStorage,
		})).Error().NotTo(HaveOccurred())
		w.Expect(w.Conn.Subscribe("cotal.s.ep.inst.manager.boss.>", w.serve)).Error().NotTo(HaveOccurred())
		root := w.store(`{"commands":[{"inputDigest":"in","name":"turn-pending","outputDigest":"out"},{"name":"turn-yield"},{"name":"turn-unconfirmed"}]}`)
		w.describe(w.store(fmt.Sprintf(`{"members":[],"root":%q,"v":1}`, root)))
		w.answer("turn-pending", `"ok":true,"data":{"turns":[],"notices":true}`)
		test(w)
	})
}

func (w *world) store(artifact string) (digest string) {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(artifact)))
	w.Expect(w.JS.Publish(w.t.Context(), "cotal.s.epc."+sum, []byte(artifact))).Error().NotTo(HaveOccurred())
	return "sha256:" + sum
}

func (w *world) describe(digest string) {
	w.answer("describe", fmt.Sprintf(`"ok":true,"data":{"descriptor":{"clusters":[{"digest":%q,"commands":["turn-pending"]}]}}`, digest))
}

// answer sets the fields of a command's reply. With none the manager is silent.
func (w *world) answer(command, fields string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answers[command] = fields
}

func (w *world) asked(command string) []request {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.requests[command]
}

func (w *world) serve(msg *nats.Msg) {
	var got request
	_ = json.Unmarshal(msg.Data, &got)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests[got.Op.Command] = append(w.requests[got.Op.Command], got)
	if fields := w.answers[got.Op.Command]; fields != "" {
		nonce := msg.Subject[strings.LastIndex(msg.Subject, ".")+1:]
		_ = w.Conn.Publish(replyPrefix+nonce, fmt.Appendf(nil, `{"v":1,"id":%q,%s}`, got.ID, fields))
	}
}

func (w *world) start() {
	log := slog.New(slog.NewTextHandler(w.t.Output(), nil))
	link := mesh.New(mesh.Config{
		Identity: settings.Identity{Space: "s", Owner: "local", Actor: "ada", UID: "uid", Name: "ada"},
		Broker:   settings.Broker{Servers: testbroker.URL}, Dial: w.Dial, Log: log, Changed: func(bool) {},
		Dir: w.t.TempDir(),
	})
	w.client = New(link, Config{Instance: "boss", Log: log, Listed: func(p Pending) { w.listed <- p }})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = link.Run(ctx) })
	running.Go(func() { w.client.Run(ctx) })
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

func TestTurnsAreFetchedAtEachJoinAndNotice(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		pass(time.Minute)
		w.Expect(w.listed).To(Receive(Equal(Pending{})))
		w.Expect(w.asked("turn-pending")).To(HaveExactElements(HaveField("Op", operation{"manager", "turn-pending", digests{"in", "out"}})))

		w.answer("turn-pending", `"ok":true,"data":{"notices":true,"stop":true,"turns":[7,{"goalId":"late","payload":"{\"context\":\"\"}"},`+onceRow+`]}`)
		w.Expect(w.Conn.Publish(replyPrefix+noticeNonce, nil)).To(Succeed())
		pass(time.Second)
		w.Expect(w.listed).To(Receive(Equal(Pending{Stop: true, Turns: []Turn{{GoalID: "g1", Prompt: "do it", Once: true, Spawner: "lead"}}})))

		w.Cut()
		w.Mend()
		pass(time.Second)
		w.Expect(w.listed).To(HaveLen(1))
		w.Expect(w.asked("describe")).To(HaveLen(1))
	})
}

func TestAManagerWithoutNoticesIsPolled(t *testing.T) {
	inWorld(t, func(w *world) {
		w.answer("turn-pending", `"ok":true,"data":{}`)
		w.start()
		pass(2 * pollInterval)
		w.Expect(w.asked("turn-pending")).To(HaveLen(3))
		w.Expect(w.listed).To(BeEmpty(), "an answer without turns changes nothing")
	})
}

func TestAnArtifactThatDoesNotMatchItsDigestIsNotUsed(t *testing.T) {
	inWorld(t, func(w *world) {
		forged := strings.Repeat("ab", sha256.Size)
		manifest := fmt.Sprintf(`{"root":%q}`, w.store(`{"commands":[{"name":"turn-pending"}]}`))
		w.Expect(w.JS.Publish(w.t.Context(), "cotal.s.epc."+forged, []byte(manifest))).Error().NotTo(HaveOccurred())
		w.describe("sha256:" + forged)
		w.start()
		w.Expect(w.asked("turn-pending")).To(BeEmpty())
	})
}

func TestReportsOutlastAShortAbsenceOnly(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.answer("turn-unconfirmed", unavailable)
		time.AfterFunc(50*time.Second, func() { w.answer("turn-unconfirmed", `"ok":true,"data":{"state":"failed"}`) })
		w.Expect(w.client.Unconfirmed(w.t.Context(), "g1")).To(Succeed())

		began := time.Now()
		w.Expect(w.client.Yield(w.t.Context(), Yield{GoalID: "g1", Status: Done})).To(MatchError(errNoAnswer))
		w.Expect(time.Since(began)).To(BeNumerically("~", reportLimit+callLimit, callLimit))
	})
}

func TestAYieldCountsOnlyIfItSucceeded(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		yield := Yield{GoalID: "g1", Status: Handoff, To: "bob"}
		w.answer("turn-yield", `"ok":true,"data":{"state":"succeeded"}`)
		w.Expect(w.client.Yield(w.t.Context(), yield)).To(Succeed())
		w.answer("turn-yield", `"ok":true,"data":{"state":"expired"}`)
		w.Expect(w.client.Yield(w.t.Context(), yield)).To(MatchError(ErrNotCounted))
		w.answer("turn-yield", `"ok":false,"error":{"code":"not-found","message":"no such goal"}`)
		w.Expect(w.client.Yield(w.t.Context(), yield)).To(MatchError(ContainSubstring("no such goal")))
		w.Expect(w.asked("turn-yield")).To(And(HaveLen(3), HaveEach(HaveField("Args", map[string]any{"goalId": "g1", "status": "handoff", "to": "bob"}))))
	})
}
