package director

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

type gate struct {
	control.Gate
	id     int
	caught int
}

type parked struct {
	control.Parked
	verdict  control.Verdict
	released chan struct{}
}

// A Catch is a gate's claim on one piece of work.
type Catch struct {
	gate     int
	Overtake bool
}

// Catches tells whether a gate claims the work at the point, which must then Park.
func (d *Director) Catches(point control.Point) (Catch, bool) {
	for _, g := range d.gates {
		if (g.Times == 0 || g.caught < g.Times) && g.Matches(point) {
			g.caught++
			return Catch{gate: g.id, Overtake: g.Overtake}, true
		}
	}
	return Catch{}, false
}

// Pass parks the caller if a gate claims it, and returns how it is to go on.
func (d *Director) Pass(ctx context.Context, point control.Point) control.Verdict {
	if catch, caught := d.Catches(point); caught {
		return d.Park(ctx, catch, point)
	}
	return control.Pass
}

// Park waits for a release. If ctx ends first the work is withdrawn, with Drop.
func (d *Director) Park(ctx context.Context, catch Catch, point control.Point) control.Verdict {
	d.lastID++
	work := &parked{
		Parked:   control.Parked{ID: d.lastID, Gate: catch.gate, Point: point},
		released: make(chan struct{}),
	}
	d.parked = append(d.parked, work)
	d.Record(control.Entry{Kind: control.KindParked, Point: point, Parked: work.ID})
	d.Await(ctx, work.released)
	if work.verdict == "" {
		d.release(work, control.Drop)
	}
	return work.verdict
}

func (d *Director) release(work *parked, verdict control.Verdict) {
	d.parked = slices.DeleteFunc(d.parked, func(other *parked) bool { return other == work })
	work.verdict = verdict
	d.Record(control.Entry{Kind: control.KindReleased, Point: work.Point, Parked: work.ID, Verdict: verdict})
	close(work.released)
}

// Hold implements [control.Control].
func (d *Director) Hold(_ context.Context, g control.Gate) (int, error) {
	if err := g.Validate(); err != nil {
		return 0, err
	}
	d.Lock()
	defer d.Unlock()
	d.lastID++
	d.gates = append(d.gates, &gate{Gate: g, id: d.lastID})
	return d.lastID, nil
}

// Open implements [control.Control].
func (d *Director) Open(_ context.Context, id int) error {
	d.Lock()
	defer d.Unlock()
	before := len(d.gates)
	d.gates = slices.DeleteFunc(d.gates, func(g *gate) bool { return id == 0 || g.id == id })
	if id != 0 && len(d.gates) == before {
		return fmt.Errorf("there is no gate %d", id)
	}
	for _, work := range slices.Clone(d.parked) {
		if id == 0 || work.Gate == id {
			d.release(work, control.Pass)
		}
	}
	return nil
}

// Parked implements [control.Control].
func (d *Director) Parked(context.Context) ([]control.Parked, error) {
	d.Lock()
	defer d.Unlock()
	list := make([]control.Parked, len(d.parked))
	for i, work := range d.parked {
		list[i] = work.Parked
	}
	return list, nil
}

// Wait implements [control.Control].
func (d *Director) Wait(ctx context.Context, match control.Match) (control.Parked, error) {
	if err := match.Validate(); err != nil {
		return control.Parked{}, err
	}
	d.Lock()
	defer d.Unlock()
	for {
		for _, work := range d.parked {
			if match.Matches(work.Point) {
				return work.Parked, nil
			}
		}
		if !d.Await(ctx, d.changed.Next()) {
			return control.Parked{}, cmp.Or(ctx.Err(), ErrStopped)
		}
	}
}

// Release implements [control.Control].
func (d *Director) Release(_ context.Context, id int, verdict control.Verdict) error {
	d.Lock()
	defer d.Unlock()
	index := slices.IndexFunc(d.parked, func(work *parked) bool { return work.ID == id })
	if index < 0 {
		return fmt.Errorf("nothing is parked as %d", id)
	}
	work, verdict := d.parked[index], cmp.Or(verdict, control.Pass)
	if allowed := work.Stage.Verdicts(); !slices.Contains(allowed, verdict) {
		return fmt.Errorf("stage %s takes the verdicts %v, not %q", work.Stage, allowed, verdict)
	}
	d.release(work, verdict)
	return nil
}
