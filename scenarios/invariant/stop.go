package invariant

import (
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// stopLimit covers the steps of Cotal's teardown, each at its own limit.
const stopLimit = 45 * time.Second

var invariantLastWordOffline = Invariant{
	ID:       "last-word-offline",
	Profiles: []string{"stop"},
	Holds:    "A stop or dispose ends the seat in bounded time. Once it has begun no new prompt is accepted, and no presence write follows offline.",
	check:    lastWordOffline,
}

func lastWordOffline(l *life, broken report) {
	began, stopped := l.between(-1, never.Step, history.StopBegan)
	if !stopped {
		return
	}
	offline := never
	for _, e := range l.entries {
		switch {
		case e.Kind != history.Presence || e.Step < began.Step:
		case happened(offline):
			broken(e, "the seat wrote %q to presence after its offline", e.Detail)
		case e.Detail == "offline":
			offline = e
		}
	}

	// known is when the seat must have heard of the stop. Word of a dispose comes through
	// the host, where a gate can hold it up and a fault can lose it.
	known := began.At + l.Slack
	if began.Detail == "dispose" {
		if _, struck := l.between(began.Step, offline.Step, history.Fault); struck && !happened(offline) {
			return
		}
		known = max(began.At, l.calmSince(never.Step)) + l.Slack
	}
	for _, p := range l.prompts {
		if happened(p.stored) && (p.submitted.Step > offline.Step || p.submitted.At > known) {
			broken(p.stored, "%s was sent after the stop had begun, and was accepted", p.name)
		}
	}
	if last := l.entries[len(l.entries)-1]; last.At > known+stopLimit {
		broken(last, "the seat was still running %s after its stop began", (last.At - began.At).Round(time.Second))
	}
}
