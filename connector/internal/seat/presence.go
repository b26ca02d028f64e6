package seat

import (
	"cmp"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

// presence turns the driven session's events into what peers see.
type presence struct {
	mesh    *mesh.Link
	running bool
	status  mesh.Status
	// stated is the activity that the agent has given itself. It shows when no tool does.
	stated, tool string
	// trouble is what holds up the seat's work. It shows before anything else.
	trouble string
	// Either of these shows as waiting, whatever the status.
	asking, hostSilent bool
}

func (p *presence) follow(event host.Event, driven string) {
	switch e := event.(type) {
	case host.Driven:
		p.turn(false)
	case host.TurnStarted:
		if e.Session == driven {
			p.turn(true)
		}
	case host.TurnEnded:
		if e.Session == driven {
			p.turn(false)
		}
	case host.Waiting:
		p.asking = e.Waiting
		p.show()
	case host.ToolStarted:
		if e.Session == driven && p.running && !strings.HasPrefix(e.Tool, "cotal_") {
			p.tool = e.Tool
			p.show()
		}
	case host.Retrying:
		if e.Session == driven {
			p.tool = "trying a failed model call again"
			p.show()
		}
	case host.ModelSeen:
		if e.Session == driven {
			p.mesh.ObserveModel(e.Model, e.Variant)
		}
	}
}

func (p *presence) turn(running bool) {
	p.running, p.status, p.tool = running, mesh.Idle, ""
	if running {
		p.status = mesh.Working
	}
	p.show()
}

// state takes the agent's own word. Its status lasts until the next turn starts or ends.
func (p *presence) state(status mesh.Status, activity *string) {
	p.status = cmp.Or(status, p.status)
	if activity != nil {
		p.stated, p.tool = *activity, ""
	}
	p.show()
}

func (p *presence) show() {
	status := p.status
	if p.asking || p.hostSilent {
		status = mesh.Waiting
	}
	p.mesh.SetStatus(status, cmp.Or(p.trouble, p.tool, p.stated))
}
