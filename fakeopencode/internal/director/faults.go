package director

import (
	"context"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

type fault struct {
	control.Fault
	struck int
}

// Strike returns the fault of that name that strikes the work at the point, or nil.
func (d *Director) Strike(name control.FaultName, point control.Point) *control.Fault {
	for _, f := range d.faults {
		if f.Name == name && (f.Times == 0 || f.struck < f.Times) && f.Matches(point) {
			f.struck++
			d.Record(control.Entry{Kind: control.KindFault, Point: point, Fault: name})
			return &f.Fault
		}
	}
	return nil
}

// Strikes tells whether a fault of that name strikes the work at the point.
func (d *Director) Strikes(name control.FaultName, point control.Point) bool {
	return d.Strike(name, point) != nil
}

// Lasts returns a test of whether a fault that has struck is still switched on, or nil if none struck.
func (d *Director) Lasts(struck *control.Fault) func() bool {
	if struck == nil {
		return nil
	}
	return func() bool { return slices.ContainsFunc(d.faults, func(f *fault) bool { return &f.Fault == struck }) }
}

// Inject implements [control.Control].
func (d *Director) Inject(_ context.Context, f control.Fault) error {
	if err := f.Validate(); err != nil {
		return err
	}
	d.Lock()
	defer d.Unlock()
	d.faults = append(d.faults, &fault{Fault: f})
	return nil
}

// Heal implements [control.Control].
func (d *Director) Heal(_ context.Context, name control.FaultName) error {
	if err := (control.Fault{Name: name}).Validate(); name != "" && err != nil {
		return err
	}
	d.Lock()
	defer d.Unlock()
	d.faults = slices.DeleteFunc(d.faults, func(f *fault) bool { return name == "" || f.Name == name })
	return nil
}
