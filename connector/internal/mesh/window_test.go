package mesh

import (
	"strings"
	"testing"
	"time"
)

func FuzzWindow(f *testing.F) {
	for _, text := range []string{"90s", "7d", "4294967295d", "-1h", "h"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		window := parseWindow(text)
		if window < 0 {
			t.Errorf("the window is %v", window)
		}
		// Go has no unit for days.
		if want, _ := time.ParseDuration(text); window > 0 && !strings.HasSuffix(text, "d") && window != want {
			t.Errorf("the window is %v, not %v", window, want)
		}
	})
}
