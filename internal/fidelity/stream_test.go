package fidelity

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
)

func TestAWaitIsNotMetByTheNewsOfASync(t *testing.T) {
	player := &Player{ctx: t.Context(), host: &host{hidden: []string{"ses_sync"}}}
	stream := &Stream{player: player, arrivals: make(chan Event, 2)}
	stream.arrivals <- Event{gjson.Parse(`{"type":"deleted","id":"ses_sync"}`)}
	stream.arrivals <- Event{gjson.Parse(`{"type":"deleted","id":"ses_mine"}`)}

	g := NewWithT(t)
	g.Expect(stream.Until("deleted").Text("id")).To(Equal("ses_mine"))
	g.Expect(stream.recorded).To(HaveLen(1))
}

func TestOnlyAnUnfilledMessageOrARetryAnnouncesAModelCall(t *testing.T) {
	var announced announcements
	for _, step := range []struct {
		kind, properties string
		want             int
	}{
		{"message.updated", `"info":{"role":"user"}`, 0},
		{"message.updated", `"info":{"role":"assistant"}`, 1},
		{"message.part.updated", `"part":{"type":"tool"}`, 0},
		{"session.status", `"status":{"type":"retry"}`, 1},
		{"message.updated", `"info":{"role":"assistant","time":{"completed":1}}`, 0},
	} {
		announced.see(Event{gjson.Parse(`{"type":"` + step.kind + `","properties":{"sessionID":"a",` + step.properties + `}}`)})
		NewWithT(t).Expect(announced.of("a")).To(HaveLen(step.want), step.properties)
	}
}
