package invariant

import (
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// disturbance follows whether a gate or a fault may be hiding the host's state from the seat.
// While one is, the seat cannot be blamed for acting late.
type disturbance struct {
	gates int
	// lasting is set by a fault that goes on hiding things after it has struck.
	lasting bool
	// until is when the seat has had an ack wait to find out what a fault hid.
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
		d.until = e.At + ackWait
		d.lasting = d.lasting || e.Detail == string(control.StaleStatus) || e.Detail == string(control.StreamCut)
	case history.Healing:
		if d.lasting {
			d.lasting, d.until = false, e.At+ackWait
		}
	}
}

// calmSince is when the last disturbance ended. It is later than any entry while one lasts.
func (d *disturbance) calmSince() time.Duration {
	if d.gates > 0 || d.lasting {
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
