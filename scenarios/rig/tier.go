package rig

import (
	"time"

	"github.com/seatcheck/seatcheck/internal/pipenet"
)

// Tier says what plays the host, and how time passes.
type Tier string

// The tiers.
const (
	// Virtual runs the fake and a connector in this process, under testing/synctest.
	Virtual Tier = "virtual"
	// Processes runs any connector, with the fake as its opencode, in real time.
	Processes Tier = "process"
	// Live runs any connector on real OpenCode with a scripted model.
	Live Tier = "live"
)

// parts are all that a tier means to the rig.
type parts struct {
	clock    func(*World) clock
	observer func(*hostServer) observer
	network  func() Network
	// exact is set where the host's own journal is read.
	exact bool
}

var tiers = map[Tier]parts{
	Virtual:   {newVirtualClock, newPushed, func() Network { return new(pipenet.Network) }, true},
	Processes: {newRealClock(time.Minute), newFollowed, newLoopback, true},
	Live:      {newRealClock(2 * time.Minute), newInferred, newLoopback, false},
}
