package seat

import (
	"fmt"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
)

const (
	// dropsInterval gathers a flood's losses into one line of the log.
	dropsInterval = time.Second
	namedFailures = 5
)

// showTrouble keeps the roster and the log true to what holds up the seat. It needs the courier's lock.
func (c *courier) showTrouble() {
	trouble, silent := c.machine.Trouble()
	if silent && !c.presence.hostSilent {
		c.seat.Log.Error("OpenCode does not answer; its messages are left to the broker until it does")
	}
	if trouble != c.presence.trouble {
		c.presence.trouble, c.presence.hostSilent = trouble, silent
		c.presence.show()
	}
}

func (c *courier) logFailure(failed delivery.Failed) {
	var names []string
	for _, item := range failed.Items[:min(len(failed.Items), namedFailures)] {
		names = append(names, fmt.Sprintf("%.64s from %s", item.ID, item.FromID))
	}
	c.seat.Log.Warn("a batch has failed; its messages will be tried again", "messages", len(failed.Items), "ids", strings.Join(names, ", "),
		"tries", failed.Tries, "status", failed.Failure.Status, "cause", fmt.Sprintf("%.300s", failed.Failure.Message))
}

// drops counts the lost posts that the log has yet to tell of, by reason.
type drops struct {
	counts map[string]int
	timer  *time.Timer
}

// dropped needs the courier's lock.
func (c *courier) dropped(dropped delivery.Dropped) {
	if c.drops.timer == nil {
		c.drops = drops{map[string]int{}, time.AfterFunc(dropsInterval, c.logDrops)}
	}
	c.drops.counts[dropped.Why] += dropped.Count
}

func (c *courier) logDrops() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drops.timer != nil {
		c.drops.timer.Stop()
	}
	for why, count := range c.drops.counts {
		c.seat.Log.Warn("dropped channel posts that the model has not been shown", "posts", count, "cause", why)
	}
	c.drops = drops{}
}
