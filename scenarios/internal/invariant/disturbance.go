package invariant

import (
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// disturbance follows whether a gate or a fault may be hiding the host's state from the seat.
// While one is, the seat cannot be blamed for acting late.
type disturbance struct {
	gates   int
	faulted bool
	// until is when the seat has had one renewal's time to find out what a fault hid.
	until time.Duration
}

func (d *disturbance) apply(e history.Entry, ackWait time.Duration) {
	switch e.Kind {
	case history.GateHeld:
		d.gates++
	case history.GateOpened:
		d.gates = max(d.gates-1, 0)
		d.until = max(d.until, e.At)
	case history.Fault:
		d.faulted = true
	case history.Healing:
		if d.faulted {
			d.faulted, d.until = false, e.At+ackWait
		}
	}
}

// calmSince is when the last disturbance ended. It is later than any entry while one lasts.
func (d *disturbance) calmSince() time.Duration {
	if d.gates > 0 || d.faulted {
		return never.At
	}
	return d.until
}

// calmSince is when the last disturbance before a step ended.
func (l *life) calmSince(step int) time.Duration {
	var d disturbance
	for _, e := range l.entries {
		if e.Step < step {
			d.apply(e, l.AckWait)
		}
	}
	return d.calmSince()
}

// stopHidden reports a user's stop on 1.x of which gates kept both the events and the
// stored record from the seat. An idle session with an unfinished step looks like a failure.
func (l *life) stopHidden(t *turn) bool {
	if t.ended.Outcome != history.Stopped {
		return false
	}
	heldEvents, unrecorded := 0, false
	for _, e := range l.entries {
		if e.At > t.ended.At+l.Slack {
			break
		}
		switch isEvent := strings.HasPrefix(e.Detail, "event"); {
		case e.Kind == history.GateHeld && isEvent:
			heldEvents++
		case e.Kind == history.GateOpened && isEvent:
			heldEvents--
		case e.Detail == "second-idle" && e.Session == t.session && e.Step > t.ended.Step:
			unrecorded = e.Kind == history.GateHeld
		}
	}
	return heldEvents > 0 && unrecorded
}
