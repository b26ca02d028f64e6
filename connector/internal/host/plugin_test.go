package host

import (
	"testing"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
)

func TestWhichUnloadsAreTheSeatsOwn(t *testing.T) {
	directories := []string{"home", "other", "home"}
	for line, want := range map[int][]bool{1: {true, false, true}, 2: {false, false, true}} {
		h, _ := follow(line)
		var unloaded bool
		h.Observe(func(event Event) { _, unloaded = event.(Unloaded) })
		for i, directory := range directories {
			if _, err := (handler{h}).Load(t.Context(), bridge.Load{Instance: i + 1, Directory: directory}); err != nil {
				t.Fatal(err)
			}
		}
		for i := range directories {
			unloaded = false
			if (handler{h}).Unload(bridge.Unload{Instance: i + 1}); unloaded != want[i] {
				t.Errorf("%d.x: instance %d: reported = %v", line, i+1, unloaded)
			}
		}
	}
}
