package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/suite"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Seconds float64    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the report as JUnit XML, in which a known failure, and what was not judged, count as skipped.
func (r Report) WriteJUnit(w io.Writer) error {
	all := junitSuite{
		Name: "seatcheck." + string(r.Runner.Tier), Tests: len(r.Results),
		Failures: r.count(suite.Failed), Errors: r.count(suite.Errored),
		Skipped: r.count(suite.Skipped) + r.count(suite.KnownFailing) + r.count(suite.NotJudged),
	}
	for _, result := range r.Results {
		c := junitCase{Name: result.Scenario.FullName(), Class: all.Name, Seconds: float64(result.Took.Milliseconds()) / 1000}
		if used := excuses(result); len(used) > 0 {
			c.Output = "excuses: " + listExcuses(used)
		}
		firstLine, _, _ := strings.Cut(reason(result), "\n")
		note := &junitNote{Message: firstLine, Text: result.Explain()}
		switch result.Status {
		case suite.Failed:
			c.Failure = note
		case suite.Errored:
			c.Error = note
		case suite.KnownFailing:
			note.Message = "known to fail: " + firstLine
			c.Skipped = note
		case suite.NotJudged:
			note.Message = "not judged: " + firstLine
			c.Skipped = note
		case suite.Skipped:
			c.Skipped = note
		}
		all.Cases = append(all.Cases, c)
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: all})
}
