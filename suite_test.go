package seatcheck_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/specs"
)

func TestScenarios(t *testing.T) {
	races, err := scenarios.Races("fixtures/races")
	if err != nil {
		t.Fatal(err)
	}
	specs.Declare(scenarios.Virtual(t), append(scenarios.Catalogue(), races...)...)
	ginkgo.RunSpecs(t, "seatcheck")
}
