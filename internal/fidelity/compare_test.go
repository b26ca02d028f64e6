package fidelity

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

func eventsOf(frames ...string) []Event {
	var events []Event
	for _, frame := range frames {
		events = append(events, Event{gjson.Parse(frame)})
	}
	return events
}

// seen is the transcript of a stream in the scratch folder /scratch.
func seen(races []Race, frames ...string) transcript {
	p := &Player{host: &host{work: "/scratch"}}
	p.streams = []*Stream{{player: p, name: "event", recorded: eventsOf(frames...)}}
	return p.transcribe(races)
}

func TestWhatIsNormalised(t *testing.T) {
	genuine := seen(nil,
		`{"type":"a","id":"ses_d2a036d1dffeO4klpRhOwE5n3E","at":1798886429410,"tokens":{"cache":{"read":7}},"in":"/scratch/x"}`,
		`{"type":"d","data":{"of":1,"delta":"He"}}`, `{"type":"d","data":{"of":1,"delta":"llo"}}`)
	fake := seen(nil,
		`{"type":"a","id":"ses_0123456789abAAAAAAAAAAAAAA","at":1800000000000,"tokens":{"cache":{"read":0}},"in":"/scratch/x"}`,
		`{"type":"d","data":{"of":1,"delta":"Hello"}}`)
	NewWithT(t).Expect(compare(genuine, fake)).To(BeEmpty())
}

func TestWhatIsNotNormalised(t *testing.T) {
	const one, two = `"msg_0123456789abAAAAAAAAAAAAAA"`, `"msg_0123456789abBBBBBBBBBBBBBB"`
	for name, pair := range map[string][2][]string{
		"what an id refers to":   {{`{"type":"a","id":` + one + `,"parent":` + one + `}`}, {`{"type":"a","id":` + one + `,"parent":` + two + `}`}},
		"the form of an id":      {{`{"type":"a","id":` + one + `}`}, {`{"type":"a","id":"msg_1"}`}},
		"the unit of a time":     {{`{"type":"a","at":1798886429410}`}, {`{"type":"a","at":1798886429}`}},
		"null for a missing key": {{`{"type":"a"}`}, {`{"type":"a","k":null}`}},
		"a kind of token":        {{`{"type":"a","tokens":{"total":1}}`}, {`{"type":"a","tokens":{}}`}},
		"the order of events":    {{`{"type":"a"}`, `{"type":"b"}`}, {`{"type":"b"}`, `{"type":"a"}`}},
		"a repeated event":       {{`{"type":"a"}`, `{"type":"a"}`}, {`{"type":"a"}`}},
		"deltas to two texts": {
			{`{"type":"d","data":{"of":1,"delta":"a"}}`, `{"type":"d","data":{"of":2,"delta":"b"}}`},
			{`{"type":"d","data":{"of":1,"delta":"ab"}}`},
		},
	} {
		NewWithT(t).Expect(compare(seen(nil, pair[0]...), seen(nil, pair[1]...))).NotTo(BeEmpty(), name)
	}
}

func TestARaceLoosensOnlyItsEvents(t *testing.T) {
	g := NewWithT(t)
	const a, b, x1, x2 = `{"type":"a"}`, `{"type":"b"}`, `{"type":"x","n":1}`, `{"type":"x","n":2}`
	apart := []Race{{Name: "x", Events: []string{"x"}}}
	anyOrder := []Race{{Name: "x", Events: []string{"x"}, AnyOrder: true}}

	g.Expect(compare(seen(apart, a, x1, b, x2), seen(apart, x1, x2, a, b))).To(BeEmpty())
	g.Expect(compare(seen(apart, a, x1, b), seen(apart, b, x1, a))).NotTo(BeEmpty())
	g.Expect(compare(seen(apart, x1, x2), seen(apart, x2, x1))).NotTo(BeEmpty())
	g.Expect(compare(seen(anyOrder, x1, x2), seen(anyOrder, x2, x1))).To(BeEmpty())
	g.Expect(compare(seen(anyOrder, x1, x2), seen(anyOrder, x1))).NotTo(BeEmpty())
}

func TestADifferenceNamesItsPlace(t *testing.T) {
	genuine := seen(nil, `{"type":"a"}`, `{"type":"b"}`, `{"type":"c","list":[{"k":1}]}`)
	fake := seen(nil, `{"type":"a"}`, `{"type":"c","list":[{"k":2}]}`)
	NewWithT(t).Expect(compare(genuine, fake)).To(Equal([]Difference{
		{At: "event b", Context: "after a", Real: `{"type":"b"}`},
		{At: "event c: list[0].k", Context: "after a", Real: "1", Fake: "2"},
	}))
}

func TestANewIDShiftsNoOther(t *testing.T) {
	const first, second = `"msg_0123456789abAAAAAAAAAAAAAA"`, `"msg_0123456789abBBBBBBBBBBBBBB"`
	genuine := seen(nil, `{"type":"new","id":`+first+`}`, `{"type":"a","id":`+second+`}`, `{"type":"b",`+second+`:1}`)
	fake := seen(nil, `{"type":"a","id":`+first+`}`, `{"type":"b",`+first+`:1}`)
	NewWithT(t).Expect(compare(genuine, fake)).To(ConsistOf(HaveField("At", "event new")))
}

func TestAlignmentLosesAndReordersNothing(t *testing.T) {
	labels := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c"}))
	rapid.Check(t, func(t *rapid.T) {
		left, right := labels.Draw(t, "left"), labels.Draw(t, "right")
		var gotLeft, gotRight []string
		align(left, right, func(s string) string { return s }, func(l, r *string) {
			if l != nil {
				gotLeft = append(gotLeft, *l)
			}
			if r != nil {
				gotRight = append(gotRight, *r)
			}
			if l != nil && r != nil && *l != *r {
				t.Fatalf("%s is paired with %s", *l, *r)
			}
		})
		NewWithT(t).Expect(gotLeft).To(HaveExactElements(left))
		NewWithT(t).Expect(gotRight).To(HaveExactElements(right))
	})
}

func TestEventPatterns(t *testing.T) {
	g := NewWithT(t)
	event := eventsOf(`{"payload":{"type":"session.idle","properties":{"id":"ses_1"}}}`)[0]
	g.Expect(event.Matches("session.* payload.properties.id=ses_*")).To(BeTrue())
	g.Expect(event.Matches("session.idle payload.properties.id=ses_2")).To(BeFalse())
	g.Expect(event.Matches("session.idle missing=*")).To(BeFalse())
}
