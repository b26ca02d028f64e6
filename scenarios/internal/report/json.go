package report

import (
	"encoding/json"
	"io"

	"github.com/seatcheck/seatcheck/scenarios/rig"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

type jsonReport struct {
	Connector string         `json:"connector,omitempty"`
	Tier      rig.Tier       `json:"tier"`
	Rules     []verdict      `json:"rules"`
	Scenarios []jsonScenario `json:"scenarios"`
}

type jsonScenario struct {
	Name     string       `json:"name"`
	Rules    []suite.Rule `json:"rules"`
	Status   suite.Status `json:"status"`
	Millis   float64      `json:"ms"`
	Reason   string       `json:"reason,omitempty"`
	Timeline string       `json:"timeline,omitempty"`
}

// WriteJSON writes the report in a fixed order with a field to a line, so that two runs differ in little but their ms.
func (r Report) WriteJSON(w io.Writer) error {
	report := jsonReport{Connector: r.Connector, Tier: r.Tier, Rules: append([]verdict{}, r.verdicts()...), Scenarios: []jsonScenario{}}
	for _, result := range r.Results {
		report.Scenarios = append(report.Scenarios, jsonScenario{
			Name: result.Scenario.FullName(), Rules: result.Scenario.Rules, Status: result.Status,
			Millis: float64(result.Took.Microseconds()/100) / 10, Reason: reason(result), Timeline: result.Timeline,
		})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
