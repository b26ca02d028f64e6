package delivery

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

func TestRetryDelayDoublesUpToItsLimit(t *testing.T) {
	b := newBench(Config{})
	b.arrive(durable(DM, "dm"), durable(Role, "request"))
	submit := one[Submit](t, b)
	for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 30, 30} {
		b.run(submit)
		b.end(submit, turn.Failed)
		b.wait(seconds*time.Second - 1)
		none[Submit](t, b)
		b.wait(1)
		submit = one[Submit](t, b)
		if !strings.Contains(submit.Text, "<dm>") || strings.Contains(submit.Text, "<request>") {
			t.Fatalf("a retry must carry the DM and not the role request:\n%s", submit.Text)
		}
	}
	none[Ack](t, b)
}

func TestNewWorkDoesNotWaitForTheRetryDelay(t *testing.T) {
	b := newBench(Config{})
	b.arrive(durable(DM, "first"))
	b.end(one[Submit](t, b), turn.Failed)
	b.arrive(durable(DM, "second"))
	text := one[Submit](t, b).Text
	if first := strings.Index(text, "<first>"); first < 0 || first > strings.Index(text, "<second>") {
		t.Errorf("want both messages in arrival order:\n%s", text)
	}
}

func TestStopGraceLetsADisposeReleaseTheBatch(t *testing.T) {
	for _, disposed := range []bool{false, true} {
		b := newBench(Config{StopGrace: time.Second})
		b.arrive(durable(DM, "dm"))
		b.end(one[Submit](t, b), turn.Stopped)
		none[Ack](t, b)
		if disposed {
			b.do(b.Stop)
		}
		b.wait(time.Second)
		if acked := len(taken[Ack](b)) == 1; acked == disposed {
			t.Errorf("disposed = %v, acked = %v", disposed, acked)
		}
	}
}

func TestAStoppedMachineWaitsForNothing(t *testing.T) {
	b := newBench(Config{})
	b.arrive(durable(DM, "dm"))
	b.end(one[Submit](t, b), turn.Failed)
	if b.do(b.Stop); !b.Deadline().IsZero() {
		t.Errorf("a timer for %v outlives the seat", b.Deadline())
	}
}

func TestAnUnconfirmedRenewalDoesNotExtendTheHold(t *testing.T) {
	for confirmed, want := range map[bool]int{true: 5, false: 2} {
		b := newBench(Config{})
		b.arrive(durable(Role, "request"))
		b.run(one[Submit](t, b))
		renewals := len(taken[Renew](b))
		b.pass(2*testAckWait, func() {
			inspect := one[Inspect](t, b)
			b.do(func() { b.Inspected(inspect, &turn.Report{Busy: true, Stage: turn.Running}) })
			for _, renew := range taken[Renew](b) {
				if renewals++; confirmed {
					b.do(func() { b.Renewed(renew) })
				}
			}
		})
		if renewals != want {
			t.Errorf("confirmed = %v: got %d renewals, want %d", confirmed, renewals, want)
		}
	}
}

func TestALapsedRequestIsNeverSubmitted(t *testing.T) {
	for age, want := range map[time.Duration]int{testAckWait - 1: 1, testAckWait: 0} {
		b, request := newBench(Config{}), durable(Role, "request")
		request.Receipt.Age = age
		b.arrive(request)
		if got := len(taken[Submit](b)); got != want {
			t.Errorf("a delivery of age %v: got %d submissions, want %d", age, got, want)
		}
	}
}

func TestABusySeatReturnsARequestAndAsksForNoMore(t *testing.T) {
	b := newBench(Config{HasRole: true})
	if !b.Intake().Request {
		t.Error("an idle seat takes no request")
	}
	b.do(func() { b.TurnStarted(testSession) })
	b.arrive(durable(Role, "on its way"))
	one[Return](t, b)
	if b.Intake().Request {
		t.Error("a busy seat takes requests")
	}
}

func TestABatchThatIsRefusedInANewSessionTooStaysInTheOldOne(t *testing.T) {
	refused := turn.Report{Outcome: turn.Failed, Failure: turn.Failure{Status: 413}}
	b := newBench(Config{})
	b.arrive(durable(DM, "dm"))
	b.endWith(one[Submit](t, b), refused)
	branch := one[Branch](t, b)
	b.do(func() {
		b.Drive("ses_2", false)
		b.Branched(branch, "ses_2")
	})
	b.endWith(one[Submit](t, b), refused)
	b.wait(firstRetryDelay)
	again := one[Submit](t, b)
	b.endWith(again, refused)
	if none[Branch](t, b); again.Session != testSession {
		t.Errorf("the retry went to %s", again.Session)
	}
}

func TestWhatAFailedTurnHasPulledIsShownAgain(t *testing.T) {
	b := newBench(Config{Quiet: []string{"team"}})
	b.arrive(post("quiet", false), durable(DM, "dm"))
	b.do(func() { b.Pull(NewPage(nil)) })
	b.end(one[Submit](t, b), turn.Failed)
	if got := b.Inbox().PullOnly; got != 1 {
		t.Errorf("%d posts wait, want 1", got)
	}
}

func TestAStrandedPromptRunsWithoutItsTextTwice(t *testing.T) {
	b := newBench(Config{})
	b.arrive(durable(DM, "dm"))
	b.run(one[Submit](t, b))
	b.do(func() { b.TurnEnded(testSession, true) })
	inspect := one[Inspect](t, b)
	b.do(func() { b.Inspected(inspect, &turn.Report{Stage: turn.Waiting}) })
	none[Ack](t, b)
	nudged := one[Submit](t, b)
	if strings.Contains(nudged.Text, "<dm>") {
		t.Errorf("the nudge repeats the message: %s", nudged.Text)
	}
	b.end(nudged, turn.Finished)
	one[Ack](t, b)
}

func TestAPromptThatWasGivenUpIsRefusedIfItComesAfterAll(t *testing.T) {
	b := newBench(Config{BootPrompt: "boot"})
	late := one[Submit](t, b)
	b.do(func() { b.Answered(late, false) })
	inspect := one[Inspect](t, b)
	b.do(func() { b.Inspected(inspect, &turn.Report{Stage: turn.Missing}) })
	b.retract()
	if _, ok := b.Prompted(testSession, late.Prompt, true); ok {
		t.Error("the late prompt may run")
	}
	b.wait(firstRetryDelay)
	if again := one[Submit](t, b); again.Text != "boot" {
		t.Errorf("got %q, want the boot prompt again", again.Text)
	}
}

func TestEvictionOrder(t *testing.T) {
	b := newBench(Config{Quiet: []string{"quiet"}})
	b.arrive(post("carried", false))
	b.run(one[Submit](t, b))
	quiet := post("quiet", false)
	quiet.Target = "quiet"
	b.arrive(durable(DM, "dm"), post("mention", true), post("ambient", false), quiet)
	for i := range inboxSize - 3 {
		b.arrive(post(strconv.Itoa(i), true))
	}
	for i, evicted := range []string{"quiet", "ambient", "mention"} {
		held := func() bool { return b.inbox.find(Item{ID: evicted}.key()) != nil }
		before := held()
		if b.arrive(post("more"+strconv.Itoa(i), true)); !before || held() {
			t.Errorf("eviction %d did not take %q", i+1, evicted)
		}
		one[Dropped](t, b)
	}
	none[Ack](t, b)
}

func TestAttentionTable(t *testing.T) {
	history := post("history", true)
	history.Historical = true
	arrivals := []Item{durable(DM, "dm"), post("mention", true), post("ambient", false), history}
	for _, row := range []struct {
		mode    Attention
		channel ChannelMode
		want    []treatment
	}{
		{Open, Normal, []treatment{wakeSeat, wakeSeat, wakeSeat, keepForPull}},
		{DND, Normal, []treatment{wakeSeat, wakeSeat, rideNextTurn, keepForPull}},
		{Focus, Normal, []treatment{wakeSeat, wakeToPull, drop, keepForPull}},
		{Focus, Quiet, []treatment{wakeSeat, wakeSeat, keepForPull, keepForPull}},
		{Open, Muted, []treatment{wakeSeat, drop, drop, drop}},
	} {
		b := newBench(Config{})
		b.SetAttention(row.mode)
		b.SetChannelMode("team", row.channel)
		var got []treatment
		for _, item := range arrivals {
			got = append(got, b.attention.treat(item))
		}
		if !slices.Equal(got, row.want) {
			t.Errorf("%s, %s: got %v, want %v", row.mode, row.channel, got, row.want)
		}
	}
}

func TestAYieldByTheModelReplacesTheOneAtTheEnd(t *testing.T) {
	for returned, want := range map[bool]int{false: 0, true: 1} {
		b := newBench(Config{})
		b.do(func() { b.Tasks([]Task{{ID: "goal", Once: true}}) })
		if _, err := b.TakeTask("other"); err == nil {
			t.Error("took a task that was never shown")
		}
		submit := one[Submit](t, b)
		b.run(submit)
		if id, err := b.TakeTask(""); id != "goal" || err != nil {
			t.Fatalf("TakeTask = %q, %v", id, err)
		}
		if returned {
			b.ReturnTask("goal")
		}
		b.end(submit, turn.Finished)
		if got := len(taken[Yield](b)); got != want {
			t.Errorf("returned = %v: got %d yields, want %d", returned, got, want)
		}
	}
}

func TestRecentForgetsOnlyWhatIsOld(t *testing.T) {
	r := recent{limit: 10}
	for i := range 100 {
		r.add(strconv.Itoa(i))
		if !r.has(strconv.Itoa(max(0, i-9))) || r.has(strconv.Itoa(i-20)) {
			t.Fatalf("after %d keys the set is %v and %v", i+1, r.older, r.newer)
		}
	}
}

func BenchmarkTurn(b *testing.B) {
	for _, size := range []int{1, 20, inboxSize} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			seat, items, sent := newBench(Config{}), make([]Item, size), 0
			for b.Loop() {
				for i := range items {
					sent++
					items[i] = durable(DM, strconv.Itoa(sent))
				}
				seat.arrive(items...)
				submit := taken[Submit](seat)[0]
				seat.run(submit)
				seat.end(submit, turn.Finished)
				seat.effects = nil
			}
		})
	}
}
