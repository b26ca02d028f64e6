package events

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/turn"
	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

func text(id, words string) host.Record {
	return host.Record{Kind: host.TextRecord, ID: id, Text: words, Settled: true}
}

func tool(id, call string, settled bool) host.Record {
	return host.Record{Kind: host.ToolRecord, ID: id, Tool: "bash", CallID: call, Settled: settled}
}

func doneStep(id string, records ...host.Record) host.Step {
	return host.Step{ID: id, Created: time.UnixMilli(1000), Done: true, Records: records}
}

// outline is events in short: ( and ) or ! for a run, a text as it is, ~ before reasoning, +id and -id for a call.
func outline(groups []group) string {
	var words []string
	for _, g := range groups {
		for _, e := range g.Events {
			word := map[string]string{
				runStarted: "(", runFinished: ")", runError: "!", toolCallStart: "+" + e.ToolCallID, toolCallEnd: "-" + e.ToolCallID,
				textMessage + "_CONTENT": e.Delta, reasoningMessage + "_CONTENT": "~" + e.Delta,
			}[e.Type]
			if word != "" {
				words = append(words, word)
			}
		}
	}
	return strings.Join(words, " ")
}

func TestATextWaitsUntilItIsWholeButACallDoesNot(t *testing.T) {
	g, m := NewWithT(t), mapper{}
	step := host.Step{ID: "s", Records: []host.Record{tool("a", "c1", false), {Kind: host.TextRecord, ID: "b", Text: "ha"}, tool("c", "c2", true)}}
	m.advance([]host.Step{step}, "s")
	g.Expect(outline(m.groups)).To(Equal("( +c1"))

	step.Records[1] = text("b", "half")
	m.advance([]host.Step{step}, "s")
	g.Expect(outline(m.groups)).To(Equal("( +c1 half +c2 -c2"))

	m.endTurn([]host.Step{step}, turn.Stopped)
	g.Expect(outline(m.groups)).To(Equal("( +c1 half +c2 -c2 -c1 )"))
}

func TestAnEndTakesOnlyItsOwnTurn(t *testing.T) {
	first, unheard, next := doneStep("s1", text("a", "one")), doneStep("s2", text("b", "two")), doneStep("s3", text("c", "three"))
	next.Prompted = true
	steps, m := []host.Step{first, unheard, next}, mapper{}
	m.advance(steps, "s1")
	m.endTurn(steps, turn.Failed)
	m.advance(steps, "s1")
	NewWithT(t).Expect(outline(m.groups)).To(Equal("( one two !"))
}

func TestTheStoreClosesARunWhoseEndWasLost(t *testing.T) {
	failed, next := doneStep("s1", text("a", "one")), doneStep("s2", text("b", "two"))
	failed.Outcome, failed.EndsTurn = turn.CutByLength, true
	steps := []host.Step{failed, next}
	for name, then := range map[string]func(*mapper){
		"before later output": func(*mapper) {},
		"at the later end":    func(m *mapper) { m.endTurn(steps, turn.Finished) },
	} {
		m := mapper{}
		m.advance(steps, "s1")
		then(&m)
		m.advance(steps, "s2")
		NewWithT(t).Expect(outline(m.groups)).To(Equal("( one ! ( two"), name)
	}
}

func TestAStepThatIsUndoneLeavesNothingOpen(t *testing.T) {
	m := mapper{}
	m.advance([]host.Step{{ID: "s1", Records: []host.Record{tool("a", "c1", false)}}}, "s1")
	m.advance([]host.Step{doneStep("s2", text("b", "two"))}, "s2")
	NewWithT(t).Expect(outline(m.groups)).To(Equal("( +c1 -c1 two"))
}

func TestEventsHaveTheirFields(t *testing.T) {
	timed := host.Record{Kind: host.ToolRecord, ID: "p2", Tool: "bash", CallID: "c", Began: time.UnixMilli(5), Ended: time.UnixMilli(6)}
	said := host.Record{Kind: host.TextRecord, ID: "p1", Text: "hi", Began: time.UnixMilli(3), Ended: time.UnixMilli(4)}
	m := mapper{cursor: cursor{Thread: "ses"}}
	m.flush([]host.Step{doneStep("msg", said, timed)}, turn.Failed)
	closing := &m.groups[len(m.groups)-1].Events[0]
	closing.Timestamp = 7
	NewWithT(t).Expect(head{epoch: "e", seq: 2, groups: m.groups}.frame(len(m.groups))).To(MatchJSON(fmt.Sprintf(`{
		"kind":"ag-ui.frame","protocol":"ag-ui/0.0.57","threadId":"ses","runId":%[1]q,"epoch":"e","seq":2,"events":[
		{"type":"RUN_STARTED","timestamp":1000,"threadId":"ses","runId":%[1]q,"cotal":{"runIdSource":"connector"}},
		{"type":"TEXT_MESSAGE_START","timestamp":3,"messageId":"p1","role":"assistant","cotal":{"providerMessageId":"msg"}},
		{"type":"TEXT_MESSAGE_CONTENT","timestamp":4,"messageId":"p1","delta":"hi"},
		{"type":"TEXT_MESSAGE_END","timestamp":4,"messageId":"p1"},
		{"type":"TOOL_CALL_START","timestamp":5,"toolCallId":"c","toolCallName":"bash","parentMessageId":"p2"},
		{"type":"TOOL_CALL_END","timestamp":6,"toolCallId":"c"},
		{"type":"RUN_ERROR","timestamp":7,"message":"run failed","cotal":{"tsSource":"arrival"}}]}`, m.groups[0].Run)))
}

// play grows a session at random. The mapper hears of it late, reads whatever is stored by then, and is
// restored from its cursor alone at each notice.
type play struct {
	t       *rapid.T
	mapper  mapper
	steps   []host.Step
	notices []func(*mapper, []host.Step)
	// want is the outline, less the ends of calls, whose places depend on when the reads were.
	want []string
}

func (p *play) notify(n func(*mapper, []host.Step)) {
	p.notices = append(p.notices, n)
	p.deliver(rapid.IntRange(0, len(p.notices)).Draw(p.t, "heard"))
}

func (p *play) deliver(count int) {
	for _, n := range p.notices[:count] {
		var restored cursor
		NewWithT(p.t).Expect(json.Unmarshal(encode(p.mapper.cursor), &restored)).To(Succeed())
		p.mapper.cursor = restored
		n(&p.mapper, p.steps)
	}
	p.notices = p.notices[count:]
}

func (p *play) output() {
	earlier := p.steps[rapid.IntRange(0, len(p.steps)-1).Draw(p.t, "late output")].ID
	for _, id := range []string{p.steps[len(p.steps)-1].ID, earlier} {
		p.notify(func(m *mapper, steps []host.Step) { m.advance(steps, id) })
	}
}

func (p *play) step(prompted bool) {
	p.steps = append(p.steps, host.Step{ID: fmt.Sprint("s", len(p.steps)), Prompted: prompted})
	step := &p.steps[len(p.steps)-1]
	p.output()
	for i, kind := range rapid.SliceOfN(rapid.SampledFrom([]host.RecordKind{host.TextRecord, host.ReasoningRecord, host.ToolRecord}), 0, 4).Draw(p.t, "records") {
		id := fmt.Sprint(step.ID, ".", i)
		call := rapid.SampledFrom([]string{id, "same"}).Draw(p.t, "call id")
		step.Records = append(step.Records, host.Record{Kind: kind, ID: id, Text: id, CallID: call})
		if word := []string{id, "~" + id, "+" + call}[kind]; kind != host.ReasoningRecord || p.mapper.reasoning {
			p.want = append(p.want, word)
		}
		step.Records[rapid.IntRange(0, i).Draw(p.t, "settles")].Settled = true
		p.output()
	}
	step.Done = rapid.Bool().Draw(p.t, "done")
}

func TestEachTurnIsOneWellFormedRunWheneverItIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, p := NewWithT(t), &play{t: t, mapper: mapper{reasoning: rapid.Bool().Draw(t, "reasoning")}}
		for _, outcome := range rapid.SliceOfN(rapid.SampledFrom([]turn.Outcome{turn.Finished, turn.Stopped, turn.CutByLength, turn.Failed}), 1, 4).Draw(t, "turns") {
			p.want = append(p.want, "(")
			for i := range rapid.IntRange(1, 3).Draw(t, "steps") {
				p.step(i == 0 || rapid.Bool().Draw(t, "steered"))
			}
			p.want = append(p.want, map[bool]string{true: ")", false: "!"}[outcome == turn.Finished || outcome == turn.Stopped])
			p.notify(func(m *mapper, steps []host.Step) { m.endTurn(steps, outcome) })
		}
		p.deliver(len(p.notices))

		words, open := strings.Fields(outline(p.mapper.groups)), map[string]bool{}
		for _, word := range words {
			switch id := word[1:]; word[0] {
			case '+', '-':
				g.Expect(open[id]).To(Equal(word[0] == '-'), "%s in %v", word, words)
				open[id] = !open[id]
			case ')', '!':
				g.Expect(open).NotTo(ContainElement(true), "a close in %v", words)
			}
		}
		g.Expect(slices.DeleteFunc(words, func(word string) bool { return word[0] == '-' })).To(Equal(p.want))
	})
}

func TestAFrameTakesAllOfItsRunThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, next := NewWithT(t), head{epoch: "e", seq: rapid.IntRange(1, 1000).Draw(t, "seq")}
		for _, words := range rapid.SliceOfN(rapid.String(), 1, 8).Draw(t, "texts") {
			run := rapid.SampledFrom([]string{"a", "a", "a", "b"}).Draw(t, "run")
			next.groups = append(next.groups, group{Run: run, Events: []event{{Type: "START"}, {Type: "CONTENT", Delta: words}}})
		}
		room := rapid.IntRange(100, 800).Draw(t, "room")
		count := next.fitting(room)
		if count > 0 {
			g.Expect(len(next.frame(count))).To(BeNumerically("<=", room))
			g.Expect(next.groups[:count]).To(HaveEach(HaveField("Run", next.groups[0].Run)))
		}
		if count < len(next.groups) && next.groups[count].Run == next.groups[0].Run {
			g.Expect(len(next.frame(count + 1))).To(BeNumerically(">", room))
		}
	})
}
