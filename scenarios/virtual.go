package scenarios

import (
	"testing"

	"github.com/seatcheck/seatcheck/scenarios/internal/inprocess"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// Virtual is the runner of the virtual tier: our connector and the fake in this process.
func Virtual(t *testing.T) Runner {
	return Runner{Tier: rig.Virtual, T: t, Subject: &inprocess.Subject{}, Connector: "seat"}
}
