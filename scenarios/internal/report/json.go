package report

import (
	"encoding/json"
	"io"

	"github.com/seatcheck/seatcheck/scenarios/invariant"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

type jsonReport struct {
	Connector  string                   `json:"connector,omitempty"`
	Tier       rig.Tier                 `json:"tier"`
	Rules      []jsonVerdict            `json:"rules"`
	Invariants []jsonVerdict            `json:"invariants,omitempty"`
	Excuses    map[invariant.Excuse]int `json:"excuses,omitempty"`
	Scenarios  []jsonScenario           `json:"scenarios"`
}

type jsonVerdict struct {
	Rule      string `json:"rule,omitempty"`
	Invariant string `json:"invariant,omitempty"`
	V1        string `json:"v1,omitempty"`
	V1Reason  string `json:"v1Reason,omitempty"`
	V2        string `json:"v2,omitempty"`
	V2Reason  string `json:"v2Reason,omitempty"`
}

type jsonScenario struct {
	Name     string                   `json:"name"`
	Rules    []suite.Rule             `json:"rules"`
	Status   suite.Status             `json:"status"`
	Millis   float64                  `json:"ms"`
	Reason   string                   `json:"reason,omitempty"`
	Excuses  map[invariant.Excuse]int `json:"excuses,omitempty"`
	Timeline string                   `json:"timeline,omitempty"`
}

// WriteJSON writes the report in a fixed order with a field to a line, so that two runs differ in little but their ms.
func (r Report) WriteJSON(w io.Writer) error {
	report := jsonReport{Connector: r.Runner.Connector, Tier: r.Runner.Tier, Rules: []jsonVerdict{}, Excuses: excuses(r.Results...), Scenarios: []jsonScenario{}}
	for _, row := range r.rules() {
		v1, v2 := row.lines[0], row.lines[1]
		report.Rules = append(report.Rules, jsonVerdict{Rule: row.id, V1: v1.status, V1Reason: v1.why, V2: v2.status, V2Reason: v2.why})
	}
	for _, row := range r.invariants() {
		report.Invariants = append(report.Invariants, jsonVerdict{Invariant: row.id, V1: row.lines[0].status, V2: row.lines[1].status})
	}
	for _, result := range r.Results {
		report.Scenarios = append(report.Scenarios, jsonScenario{
			Name: result.Scenario.FullName(), Rules: append([]suite.Rule{}, result.Scenario.Rules...), Status: result.Status,
			Millis: float64(result.Took.Microseconds()/100) / 10, Reason: reason(result), Excuses: excuses(result), Timeline: result.Timeline,
		})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
