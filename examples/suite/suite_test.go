// A module of its own that runs some of seatcheck's scenarios, and one of its own, as Ginkgo specs.
package suite_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/specs"
)

var keepsUnicode = scenarios.Scenario{
	Name:  "ours/unicode",
	Rules: []scenarios.Rule{"batch.wake"},
	Run: func(g Gomega, w *scenarios.World) {
		dm := w.Peer.DM("prüfe 日本語 🙂")
		turn := w.Host.NextTurn()
		g.Expect(turn).To(scenarios.Carry(dm))
		g.Expect(turn.Text).To(ContainSubstring("prüfe 日本語 🙂"))

		turn.Finish()
		w.Eventually(dm).Should(scenarios.BeAcked())
	},
}

func TestSeat(t *testing.T) {
	renewal, err := scenarios.Select(scenarios.Catalogue(), "batch.renew")
	if err != nil {
		t.Fatal(err)
	}
	specs.Declare(scenarios.Virtual(t), append(renewal, keepsUnicode)...)
	ginkgo.RunSpecs(t, "seat")
}
