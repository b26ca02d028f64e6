package invariant

import (
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// stopLimit covers the steps of Cotal's teardown, each at its own limit.
const stopLimit = 45 * time.Second

var lastWordOffline = Invariant{
	ID:     "last-word-offline",
	Claims: []string{"stop"},
	Says: "A stop or dispose ends the seat in bounded time, and it never comes back from offline. " +
		"Where stop.refuses-prompts is asked, no prompt that is sent after the stop has begun is accepted.",
	check: inEachLife(checkStop),
}

func checkStop(l *life, t *tally) {
	began := l.first(history.StopBegan)
	if !happened(began) {
		return
	}
	offline := never
	for _, e := range l.of[history.Presence] {
		switch {
		case e.Step < began.Step:
		case e.Detail == "offline" && !happened(offline):
			offline = e
		case e.Detail != "offline" && happened(offline):
			t.breaks(e, "", "the seat wrote %q to presence after its offline", e.Detail)
		}
	}

	// Word of a dispose comes through the host, where a gate can hold it up and a fault can lose it.
	known, heard := began.At+l.Slack, began.At+l.Slack
	if began.Detail == "dispose" {
		heard = max(known, l.hiddenUntil(known)+l.Slack)
		lost := func(e *history.Entry) bool {
			return e.Kind == history.Fault && e.Step > began.Step && (e.Withheld == history.HostCalls || e.Withheld == history.Plugin)
		}
		if !happened(offline) && slices.ContainsFunc(l.withheld, lost) {
			heard = never.At
		}
	}
	for _, p := range l.prompts {
		late := p.submitted.Step > offline.Step
		if happened(p.stored) && l.claims("stop.refuses-prompts") && (late || p.submitted.At > known && !t.excuses(HiddenHost, p.submitted.At <= heard)) &&
			!t.excuses(NoPlugin, l.unplugged(began, p.stored)) {
			t.breaks(p.stored, "", "%s was sent after the stop had begun, and was accepted", p.name)
		}
	}
	switch last := l.last(); {
	case last.At <= known+stopLimit:
		t.holds()
	case !t.excuses(HiddenHost, last.At <= heard+stopLimit):
		t.breaks(last, "", "the seat was still running %s after its stop began", (last.At - began.At).Round(time.Second))
	}
}
