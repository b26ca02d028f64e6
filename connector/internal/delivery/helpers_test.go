package delivery

import (
	"strconv"
	"testing"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

const (
	testSession = "ses_1"
	testAckWait = time.Minute
)

// bench drives a machine as its owner does, and keeps the effects.
type bench struct {
	*Machine
	now     time.Time
	effects []Effect
}

func newBench(config Config) *bench {
	prompts := 0
	config.NewPromptID = func() string { prompts++; return "msg_" + strconv.Itoa(prompts) }
	config.Save = func(string) (string, error) { return "/saved", nil }
	b := &bench{Machine: New(config), now: time.Unix(1e9, 0)}
	b.do(func() {
		b.Drive(testSession, false)
		b.Start(nil)
	})
	return b
}

func (b *bench) do(input func()) {
	b.Advance(b.now)
	input()
	b.effects = append(b.effects, b.Effects()...)
}

// pass lets time go by, and stops at each deadline on the way to call each.
func (b *bench) pass(d time.Duration, each func()) {
	end := b.now.Add(d)
	for deadline := b.Deadline(); !deadline.IsZero() && !deadline.After(end); deadline = b.Deadline() {
		b.now = deadline
		b.do(func() {})
		each()
	}
	b.now = end
}

func (b *bench) wait(d time.Duration) { b.pass(d, func() {}) }

func (b *bench) arrive(items ...Item) {
	b.do(func() {
		for _, item := range items {
			b.Arrive(item)
		}
	})
}

// run accepts a submission and starts its turn.
func (b *bench) run(submit Submit) {
	b.do(func() { b.Answered(submit, true) })
	b.do(func() { b.TurnStarted(submit.Session) })
}

// end ends a submission's turn, and answers what the machine then asks of the host.
func (b *bench) end(submit Submit, outcome turn.Outcome) {
	b.endWith(submit, turn.Report{Outcome: outcome})
}

func (b *bench) endWith(submit Submit, report turn.Report) {
	b.do(func() { b.TurnEnded(submit.Session, report.Outcome != turn.Failed) })
	report.Stage = turn.Ended
	for _, inspect := range taken[Inspect](b) {
		b.do(func() { b.Inspected(inspect, &report) })
	}
	b.retract()
}

func (b *bench) retract() {
	for _, retract := range taken[Retract](b) {
		b.do(func() {
			if retract.Whole {
				b.SessionDeleted(retract.Session)
				b.Drive(testSession, false)
			}
			b.Retracted(retract.Session, false)
		})
	}
}

// taken removes and returns the effects of one type.
func taken[E Effect](b *bench) (found []E) {
	var rest []Effect
	for _, effect := range b.effects {
		if e, ok := effect.(E); ok {
			found = append(found, e)
		} else {
			rest = append(rest, effect)
		}
	}
	b.effects = rest
	return found
}

func one[E Effect](t *testing.T, b *bench) E {
	t.Helper()
	found := taken[E](b)
	if len(found) != 1 {
		t.Fatalf("got %d effects of type %T, want 1: %+v", len(found), *new(E), found)
	}
	return found[0]
}

func none[E Effect](t *testing.T, b *bench) {
	t.Helper()
	if found := taken[E](b); len(found) > 0 {
		t.Fatalf("got unwanted effects of type %T: %+v", *new(E), found)
	}
}

func durable(kind Kind, id string) Item {
	return Item{ID: id, Kind: kind, FromName: "bob", Text: "<" + id + ">", Receipt: &Receipt{Source: id, Count: 1, AckWait: testAckWait}}
}

func post(id string, mention bool) Item {
	return Item{ID: id, Kind: Channel, Target: "team", FromName: "bob", Text: "<" + id + ">", Mention: mention, Replay: true}
}
