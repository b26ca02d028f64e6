package director

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

func TestGoRunsWorkUntilItWaitsAndLaterNotBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, resume := New(t.Context(), nil), make(chan struct{})
		var order []string
		d.Lock()
		d.Go(func() {
			order = append(order, "go")
			d.Await(t.Context(), resume)
			order = append(order, "resumed")
		})
		d.Later(func() {
			order = append(order, "later")
			close(resume)
		})
		order = append(order, "caller")
		d.Unlock()
		synctest.Wait()
		if want := []string{"go", "caller", "later", "resumed"}; !slices.Equal(order, want) {
			t.Errorf("got %v, want %v", order, want)
		}
	})
}

func TestWorkWhoseContextEndsIsWithdrawnFromItsGate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, point := New(t.Context(), nil), control.Point{Stage: control.StageEnd}
		if _, err := d.Hold(t.Context(), control.Gate{Match: control.Match{Stage: control.StageEnd}, Times: 1}); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		d.Lock()
		defer d.Unlock()
		if first, second := d.Pass(ctx, point), d.Pass(ctx, point); first != control.Drop || second != control.Pass || len(d.parked) > 0 {
			t.Errorf("got %s and %s, with %d parked", first, second, len(d.parked))
		}
	})
}

func TestTheJournalForgetsItsOldestEntries(t *testing.T) {
	d, text := New(t.Context(), nil), strings.Repeat("x", maxJournalBytes/4)
	for range 10 {
		d.Record(control.Entry{Point: control.Point{Text: text}})
	}
	for after, want := range map[int][]int{-1: {8, 9, 10}, 8: {9, 10}, 10: nil, 99: nil} {
		var got []int
		for _, entry := range d.since(after) {
			got = append(got, entry.Seq)
		}
		if !slices.Equal(got, want) {
			t.Errorf("after %d: got %v, want %v", after, got, want)
		}
	}
}
