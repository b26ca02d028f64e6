//go:build live

package endtoend_test

import (
	"testing"

	"github.com/seatcheck/seatcheck/internal/testtools"
)

// TestLiveSecondConnector keeps the scenarios fair to a connector that is not built as ours is.
// The run fails if anything but renewal fails, or if renewal passes.
func TestLiveSecondConnector(t *testing.T) {
	testtools.Bun(t)
	run(t, testtools.Build(t, "seatcheck"), "--tier", "process",
		"--connector", "fixtures/connectors/second/connector.yaml", "--known-failing", "fixtures/connectors/second/known-failing.txt")
}
