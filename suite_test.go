package seatcheck_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/specs"
)

func TestScenarios(t *testing.T) {
	specs.Declare(scenarios.Virtual(t), append(scenarios.Catalogue(), scenarios.KeptRaces()...)...)
	ginkgo.RunSpecs(t, "seatcheck")
}
