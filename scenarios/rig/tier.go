package rig

import (
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/internal/pipenet"
	"github.com/seatcheck/seatcheck/internal/sandbox"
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
	// storage is files, as the wire has it, wherever a run may wait for a disk.
	storage jetstream.StorageType
	scratch func(dir, pattern string) (*sandbox.Scratch, error)
}

var tiers = map[Tier]parts{
	Virtual:   {newVirtualClock, newPushed, func() Network { return new(pipenet.Network) }, true, jetstream.MemoryStorage, sandbox.Unguarded},
	Processes: {newRealClock(time.Minute), newFollowed, newLoopback, true, jetstream.FileStorage, sandbox.Guarded},
	Live:      {newRealClock(2 * time.Minute), newInferred, newLoopback, false, jetstream.FileStorage, sandbox.Guarded},
}
