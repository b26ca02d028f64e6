package delivery

import (
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

var marks = regexp.MustCompile(`<([^>]+)>`)

// A world is a model of a broker, a manager and a host that may lose any event. It
// checks each effect as it carries it out.
type world struct {
	*bench
	t *rapid.T

	messages []*brokerMessage
	tasks    []Task
	// shown counts the prompts that have held a task, and reports what was said of it.
	shown, reports map[string]int
	linkUp         bool

	// inFlight are submissions that the host has not seen, and unanswered those without an answer.
	inFlight, unanswered []Submit
	prompts              []*hostPrompt
	lastText             string
	busy                 bool
	inspections          []Inspect
}

type brokerMessage struct {
	item    Item
	lapses  time.Time
	done    bool // A turn that acks has carried it.
	acked   bool
	settled bool // The seat has sent an ack, whether or not it arrived.
}

type hostPrompt struct {
	id, text string
	stage    turn.Stage
	outcome  turn.Outcome
}

func (w *world) message(id string) *brokerMessage {
	i := slices.IndexFunc(w.messages, func(m *brokerMessage) bool { return m.item.ID == id })
	if i < 0 {
		return nil
	}
	return w.messages[i]
}

func (w *world) prompt(id string) *hostPrompt {
	if i := slices.IndexFunc(w.prompts, func(p *hostPrompt) bool { return p.id == id }); i >= 0 {
		return w.prompts[i]
	}
	return &hostPrompt{}
}

func (w *world) perform() {
	for len(w.effects) > 0 {
		effect := w.effects[0]
		w.effects = w.effects[1:]
		switch e := effect.(type) {
		case Ack:
			m := w.message(e.Receipt.Source)
			if !m.done {
				w.t.Fatalf("%s was acked before a turn settled it", m.item.ID)
			}
			m.settled, m.acked = true, m.acked || w.linkUp
		case Renew:
			w.renew(e)
		case Submit:
			// A nudge points the model to the text before it, so its turn deals with that text.
			if w.show(e.Text); e.Text != nudge {
				w.lastText = e.Text
			}
			e.Text = w.lastText
			w.inFlight, w.unanswered = append(w.inFlight, e), append(w.unanswered, e)
		case Inspect:
			w.inspections = append(w.inspections, e)
		case Return:
			w.message(e.Receipt.Source).lapses = w.now
		case Gather:
			w.deliver(func(kind Kind) bool { return kind == Role })
			w.do(w.Gathered)
		case Retract:
			w.prompts = slices.DeleteFunc(w.prompts, func(p *hostPrompt) bool { return p.stage != turn.Running && slices.Contains(e.Prompts, p.id) })
			w.do(func() { w.Retracted(e.Session, false) })
		case Yield:
			w.reports[e.Task]++
		case ReportUnconfirmed:
			w.reports[e.Task]++
		}
	}
}

func (w *world) renew(renew Renew) {
	for _, receipt := range renew.Receipts {
		m := w.message(receipt.Source)
		if !w.now.Before(m.lapses) || !w.linkUp {
			w.t.Fatalf("%s was renewed when the seat could not vouch for it", m.item.ID)
		}
		m.lapses = w.now.Add(testAckWait)
	}
	w.do(func() { w.Renewed(renew) })
}

func (w *world) show(text string) {
	for _, mark := range marks.FindAllStringSubmatch(text, -1) {
		if m := w.message(mark[1]); m == nil {
			w.shown[mark[1]]++
		} else if m.settled {
			w.t.Fatalf("%s was submitted after its ack", m.item.ID)
		}
	}
}

func (w *world) redeliver() {
	w.deliver(func(kind Kind) bool { return kind == DM || w.Intake().Request })
}

func (w *world) deliver(pulled func(Kind) bool) {
	for _, m := range w.messages {
		if w.linkUp && !m.acked && !w.now.Before(m.lapses) && pulled(m.item.Kind) {
			m.lapses = w.now.Add(testAckWait)
			w.arrive(m.item)
		}
	}
}

func (w *world) store(id, text string) {
	var prefix string
	var wanted bool
	w.do(func() { prefix, wanted = w.Prompted(testSession, id, true) })
	if w.show(prefix); prefix != "" {
		w.lastText = prefix
	}
	if wanted {
		w.prompts = append(w.prompts, &hostPrompt{id: id, text: prefix + text, stage: turn.Waiting})
	}
}

func (w *world) step(heard bool) {
	for _, p := range w.prompts {
		if p.stage == turn.Waiting {
			p.stage, w.busy = turn.Running, true
		}
	}
	if w.busy && heard {
		w.do(func() { w.TurnStarted(testSession) })
	}
}

func (w *world) endTurn(outcome turn.Outcome, heard bool) {
	for _, p := range w.prompts {
		if p.stage == turn.Running {
			p.stage, p.outcome = turn.Ended, outcome
			for _, mark := range marks.FindAllStringSubmatch(p.text, -1) {
				if m := w.message(mark[1]); m != nil && outcome != turn.Failed {
					m.done = true
				}
			}
		}
	}
	if w.busy && heard {
		w.do(func() { w.EndHeard(testSession) })
		w.do(func() { w.TurnEnded(testSession, outcome != turn.Failed) })
	}
	w.busy = false
}

func (w *world) answer(accepted bool) {
	submit := w.unanswered[0]
	w.unanswered = w.unanswered[1:]
	w.do(func() { w.Answered(submit, accepted) })
}

func (w *world) inspect(reachable bool) {
	inspect := w.inspections[0]
	w.inspections = w.inspections[1:]
	var report *turn.Report
	if p := w.prompt(inspect.Prompt); reachable {
		if report = (&turn.Report{Busy: w.busy, Stage: p.stage, Outcome: p.outcome}); !w.busy && w.Machine.busy {
			w.do(func() { w.TurnEnded(testSession, false) })
		}
	}
	w.do(func() { w.Inspected(inspect, report) })
}

// moves are what can happen next. One that is not possible does nothing.
func (w *world) moves() map[string]func(*rapid.T) {
	chance := func(t *rapid.T, what string) bool { return rapid.IntRange(0, 3).Draw(t, what) < 3 }
	return map[string]func(*rapid.T){
		"send": func(t *rapid.T) {
			kind := rapid.SampledFrom([]Kind{DM, Role}).Draw(t, "kind")
			w.messages = append(w.messages, &brokerMessage{item: durable(kind, "m"+strconv.Itoa(len(w.messages)))})
			w.redeliver()
		},
		"task": func(*rapid.T) {
			id := "task" + strconv.Itoa(len(w.tasks))
			w.tasks = append(w.tasks, Task{ID: id, Prompt: "<" + id + ">", Once: true})
			w.do(func() { w.Tasks(w.tasks) })
		},
		"type": func(*rapid.T) { w.store("typed"+strconv.Itoa(len(w.prompts)), "hello") },
		"receive": func(t *rapid.T) {
			if len(w.inFlight) > 0 {
				submit := w.inFlight[0]
				if w.inFlight = w.inFlight[1:]; chance(t, "stored") {
					w.store(submit.Prompt, submit.Text)
				}
			}
		},
		"answer": func(t *rapid.T) {
			if len(w.unanswered) > 0 {
				w.answer(chance(t, "accepted"))
			}
		},
		"inspect": func(t *rapid.T) {
			if len(w.inspections) > 0 {
				w.inspect(chance(t, "reachable"))
			}
		},
		"step": func(t *rapid.T) { w.step(chance(t, "heard")) },
		"end": func(t *rapid.T) {
			outcomes := []turn.Outcome{turn.Finished, turn.Stopped, turn.CutByLength, turn.Failed}
			w.endTurn(rapid.SampledFrom(outcomes).Draw(t, "outcome"), chance(t, "heard"))
		},
		"link": func(*rapid.T) { w.setLink(!w.linkUp) },
		"pass": func(t *rapid.T) {
			w.pass(time.Duration(rapid.IntRange(1, 70).Draw(t, "seconds"))*time.Second, w.perform)
			w.redeliver()
		},
		"": func(*rapid.T) { w.perform() },
	}
}

func (w *world) setLink(up bool) {
	w.linkUp = up
	w.do(func() { w.Link(up) })
}

// heal lets everything succeed for three ack waits.
func (w *world) heal() {
	w.setLink(true)
	for range 3 * testAckWait / time.Second {
		w.redeliver()
		for w.perform(); len(w.inFlight) > 0; w.inFlight = w.inFlight[1:] {
			w.store(w.inFlight[0].Prompt, w.inFlight[0].Text)
		}
		for len(w.unanswered) > 0 {
			w.answer(true)
		}
		w.step(true)
		w.endTurn(turn.Finished, true)
		for len(w.inspections) > 0 {
			w.inspect(true)
		}
		w.perform()
		w.pass(time.Second, w.perform)
	}
}

func TestEveryOrderKeepsTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := Config{HasRole: true}
		if rapid.Bool().Draw(t, "line 1") {
			config.StopGrace = time.Second / 2
		}
		w := &world{bench: newBench(config), t: t, linkUp: true, shown: map[string]int{}, reports: map[string]int{}}
		t.Repeat(w.moves())
		w.heal()
		for _, m := range w.messages {
			if !m.acked {
				t.Errorf("%s was never acked", m.item.ID)
			}
		}
		for _, task := range w.tasks {
			if w.shown[task.ID] != 1 || w.reports[task.ID] != 1 {
				t.Errorf("%s was submitted %d times and reported %d times", task.ID, w.shown[task.ID], w.reports[task.ID])
			}
		}
	})
}
