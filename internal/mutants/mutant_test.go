package main

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/testtools"
	"github.com/seatcheck/seatcheck/scenarios"
)

func TestEachPatchStillApplies(t *testing.T) {
	g, root := NewWithT(t), testtools.Root(t)
	mutants, err := readMutants(root)
	g.Expect(err).NotTo(HaveOccurred())
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(m.writeOverlay(root, t.TempDir())).To(BeARegularFile(), "see docs/mutants.md for how to mend a patch")
			g.Expect(scenarios.Rules()).To(ContainElement(HaveField("ID", scenarios.Rule(m.rule))))
		})
	}
}
