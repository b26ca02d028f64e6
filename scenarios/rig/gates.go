package rig

import (
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Control steers a fake host. It is nil on real OpenCode, and until the fake runs.
func (h *Host) Control() control.Control { return h.current.Load().controlled() }

func (h *Host) fake() control.Control {
	if h.Control() == nil {
		h.world.Await("a fake host", func() bool { return h.Control() != nil })
	}
	return h.Control()
}

// Gate is a gate that is set in a fake host.
type Gate struct {
	host *Host
	id   int
	// place is for messages.
	place string
	open  bool
}

// Hold parks all work at a stage that has the given name or alias, or any name if that is empty.
func (h *Host) Hold(stage control.Stage, name string) *Gate {
	return h.HoldGate(control.Gate{Match: control.Match{Stage: stage, Name: name}})
}

// HoldNext is [Host.Hold] for the next piece of work alone.
func (h *Host) HoldNext(stage control.Stage, name string) *Gate {
	return h.HoldGate(control.Gate{Match: control.Match{Stage: stage, Name: name}, Times: 1})
}

// HoldGate sets any gate.
func (h *Host) HoldGate(gate control.Gate) *Gate {
	h.world.calm()
	return &Gate{host: h, id: must(h.fake().Hold(h.world.ctx, gate)), place: strings.TrimSpace(string(gate.Stage) + " " + gate.Name)}
}

// PresetGate is one of the gates in the seat's spec, by its index.
func (h *Host) PresetGate(index int) *Gate {
	return &Gate{host: h, id: index + 1, place: string(h.seat.Gates[index].Stage)} // A fake counts its gates from 1.
}

// Parked lists the work that waits at the gate, oldest first.
func (g *Gate) Parked() []control.Parked {
	all := must(g.host.fake().Parked(g.host.world.ctx))
	return slices.DeleteFunc(all, func(p control.Parked) bool { return p.Gate != g.id })
}

// Await waits until some work is parked at the gate, and returns the oldest.
// A seat need not do any work there, and then the scenario is not judged.
func (g *Gate) Await() control.Parked {
	var parked []control.Parked
	w := g.host.world
	reached := w.Until(w.Patience, func() bool {
		parked = g.Parked()
		return len(parked) > 0
	})
	if !reached {
		CannotStage("nothing reached the gate at %q", g.place)
	}
	return parked[0]
}

// Release waits for work at the gate and lets the oldest go on, as the verdict says.
func (g *Gate) Release(verdict control.Verdict) {
	check(g.host.fake().Release(g.host.world.ctx, g.Await().ID, verdict))
	g.host.world.Settle()
}

// Open removes the gate and lets all of its work go on. A gate that is open stays so.
func (g *Gate) Open() {
	if !g.open {
		g.open = true
		check(g.host.fake().Open(g.host.world.ctx, g.id))
	}
	g.host.world.Settle()
}

// Inject switches a fault on.
func (h *Host) Inject(fault control.Fault) {
	h.world.calm()
	check(h.fake().Inject(h.world.ctx, fault))
}

// ReplayEnd sends the end of the last turn in the user's session again.
func (h *Host) ReplayEnd() {
	h.world.calm()
	h.world.Record(history.Entry{Kind: history.Note, Seat: h.seat.Name, Detail: "the host replays the last end"})
	check(h.fake().ReplayEnd(h.world.ctx, h.Session()))
	h.world.Settle()
}

// Journal lists the entries of the given kinds in a fake host's journal.
func (h *Host) Journal(kinds ...control.Kind) []control.Entry {
	all := must(h.fake().Journal(h.world.ctx, 0))
	return slices.DeleteFunc(slices.Clone(all), func(e control.Entry) bool { return !slices.Contains(kinds, e.Kind) })
}
