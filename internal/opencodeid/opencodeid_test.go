package opencodeid

import (
	"regexp"
	"testing"
	"testing/synctest"
	"time"
)

func TestIDsHaveTheServersForm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// OpenCode 1.19.5 minted ids with these stamps at this instant.
		time.Sleep(time.Until(time.UnixMilli(1798886426689)))
		for pattern, id := range map[string]string{
			`^msg_2d5fc8841001[0-9A-Za-z]{14}$`: new(Generator).Ascending(Message),
			`^ses_d2a0377beffe[0-9A-Za-z]{14}$`: new(Generator).Descending(Session),
		} {
			if !regexp.MustCompile(pattern).MatchString(id) {
				t.Errorf("%s does not match %s", id, pattern)
			}
		}
	})
}

func TestOrderHoldsWhileTheClockStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ids Generator
		up, down := ids.Ascending(Message), ids.Descending(Session)
		for range 2 * perMilli {
			nextUp, nextDown := ids.Ascending(Message), ids.Descending(Session)
			if nextUp <= up || nextDown >= down {
				t.Fatalf("%s follows %s and %s follows %s", nextUp, up, nextDown, down)
			}
			up, down = nextUp, nextDown
		}
	})
}
