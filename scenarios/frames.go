package scenarios

import (
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/internal/invariant"
)

// onLine says whether an invariant's profile, or rule, is asked of the connector.
func (c *Claims) onLine(line int) func(id string) bool {
	return func(id string) bool {
		if strings.Contains(id, ".") {
			return c.Asks(Rule(id), line)
		}
		return c.Profile(id)
	}
}

// awaitFrames lets a healed seat's event plane catch up. If it does not, runs-true says what is missing.
func (r Runner) awaitFrames(w *World) {
	for _, seat := range w.Seats() {
		// A seat may be on another line than its scenario, where the connector has no event plane.
		if seat.Line != w.Line && !r.Claims.Asks("events.runs", seat.Line) {
			seat.ExcuseFrames()
		}
	}
	if r.Claims.Asks("events.runs", w.Line) {
		w.Until(2*w.AckWait+w.Slack, func() bool { return !invariant.FramesOwed(w.History()) })
	}
}
