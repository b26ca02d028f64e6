package seat

import (
	"testing"

	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

func TestAStatusAloneDoesNotMakeAToolTheActivity(t *testing.T) {
	p := presence{mesh: mesh.New(mesh.Config{}), status: mesh.Idle}
	p.state("", new("reviewing"))
	p.follow(host.TurnStarted{Session: "ses"}, "ses")
	p.follow(host.ToolStarted{Session: "ses", Tool: "bash"}, "ses")
	p.state(mesh.Waiting, nil)
	p.follow(host.TurnEnded{Session: "ses"}, "ses")
	if self := p.mesh.Self(); self.Status != mesh.Idle || self.Activity != "reviewing" {
		t.Errorf("after the turn the seat is %s on %q, want idle on what it had stated", self.Status, self.Activity)
	}
}
