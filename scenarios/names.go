package scenarios

import "github.com/seatcheck/seatcheck/scenarios/suite"

//nolint:revive // package suite documents each
type (
	Scenario   = suite.Scenario
	World      = suite.World
	Need       = suite.Need
	Rule       = suite.Rule
	Definition = suite.Definition
	Level      = suite.Level
	Claims     = suite.Claims
	Runner     = suite.Runner
	Result     = suite.Result
	Status     = suite.Status
)

// What a scenario may need, the levels of a rule, and what may come of a scenario.
const (
	Fake         = suite.Fake
	Processes    = suite.Processes
	VirtualTime  = suite.VirtualTime
	Real         = suite.Real
	Core         = suite.Core
	CoreOn1      = suite.CoreOn1
	Extra        = suite.Extra
	Passed       = suite.Passed
	Failed       = suite.Failed
	Skipped      = suite.Skipped
	KnownFailing = suite.KnownFailing
	NotJudged    = suite.NotJudged
	Errored      = suite.Errored
)

// The functions and matchers of package [suite].
var (
	Select        = suite.Select
	OnEachLine    = suite.OnEachLine
	Rules         = suite.Rules
	Carry         = suite.Carry
	CarryOnly     = suite.CarryOnly
	BeCarried     = suite.BeCarried
	BeDelivered   = suite.BeDelivered
	BeRedelivered = suite.BeRedelivered
	BeRenewed     = suite.BeRenewed
	BeAcked       = suite.BeAcked
	BeNaked       = suite.BeNaked
	BeReported    = suite.BeReported
)
