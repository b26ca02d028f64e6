package race

import (
	"cmp"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

const notRunning = "the seat is not running"

func (p *Player) needsSeat(Move) string { return unless(p.w.Seat.Running(), notRunning) }

func (p *Player) needsSteadySeat(m Move) string {
	return cmp.Or(p.needsSeat(m), unless(!p.w.Seat.Stopping(), "the seat is stopping already"))
}

var start = definition{
	obstacle: func(p *Player, _ Move) string { return unless(!p.w.Seat.Running(), "the seat is running") },
	play: func(p *Player, _ Move) {
		p.started = true
		p.w.Seat.Start()
		if p.stalled { // the invariants look for faults in each life apart
			p.w.Record(history.Entry{Kind: history.Fault, Seat: p.w.Seat.Name, Detail: "presence writes still hang"})
		}
	},
}

var stop = definition{
	obstacle: (*Player).needsSteadySeat,
	play:     func(p *Player, _ Move) { p.w.Seat.Terminate() },
}

var dispose = definition{
	obstacle: (*Player).needsAnswer,
	play:     func(p *Player, _ Move) { p.w.Host.Dispose() },
}

var crash = definition{
	obstacle: (*Player).needsSeat,
	play:     func(p *Player, _ Move) { p.w.Seat.Crash() },
}
