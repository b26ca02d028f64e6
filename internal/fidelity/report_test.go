package fidelity

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheReportOnANewerOpenCode(t *testing.T) {
	changed := Difference{At: "answer GET /a: status", Context: "at the start", Real: "201", Fake: "200"}
	report := Report{Lines: []LineReport{{
		OpenCode: "1.20.0", Recorded: "1.19.5", Live: true, Validated: 3,
		Added: Operations{{ID: "b.get", Method: "GET", Path: "/b"}},
		Cases: []Result{
			{Name: "v1/a", Status: Failed, Differences: []Difference{changed, {At: "event x", Context: "after y", Real: "{}"}}},
			{Name: "v1/b", Status: Failed, Differences: []Difference{changed}},
			{Name: "v1/c", Status: Passed, Differences: []Difference{{At: "event z", Reason: "listed"}}},
		},
	}}}
	var text strings.Builder
	report.WriteText(&text)
	NewWithT(t).Expect(text.String()).To(Equal(`The fake is true to OpenCode 1.19.5. This is what is different in 1.20.0.

New operations:
  - GET /b (b.get)

v1/a: 2 differences
  - answer GET /a: status is 201 in OpenCode 1.20.0 and 200 in the fake
      (at the start)
  - event x comes only from OpenCode 1.20.0: {}
      (after y)

v1/b: 1 difference, as above

Against OpenCode 1.20.0: 1 case the same, 2 different, 0 unfinished, 0 skipped; 1 listed difference, 3 answers checked against its OpenAPI document.
`))
}
