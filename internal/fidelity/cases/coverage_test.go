package cases_test

import (
	"context"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fixtures/recordings"
	"github.com/seatcheck/seatcheck/internal/fidelity"
	"github.com/seatcheck/seatcheck/internal/fidelity/cases"
)

// coverage is what the fake and the cases make of one line's real operations.
type coverage struct {
	version       string
	cases         []fidelity.Case
	all, modelled fidelity.Operations
}

// coverageOf calls every real operation on the fake, to see which ones it models.
func coverageOf(t *testing.T, line int) coverage {
	g := NewWithT(t)
	c := coverage{cases: slices.DeleteFunc(cases.All(), func(c fidelity.Case) bool { return c.Line() != line })}
	var err error
	c.version, c.all, err = fidelity.RecordedOperations(recordings.Files, line)
	g.Expect(err).NotTo(HaveOccurred())
	server, err := fakeopencode.Start(fakeopencode.Options{Version: c.version})
	g.Expect(err).NotTo(HaveOccurred())
	defer server.Close()

	gone, leave := context.WithCancel(t.Context())
	leave() // A stream then ends at once.
	for _, operation := range c.all {
		answer := httptest.NewRecorder()
		path := strings.NewReplacer("{", "", "}", "", "*", "rest").Replace(operation.Path)
		server.Handler().ServeHTTP(answer, httptest.NewRequestWithContext(gone, operation.Method, path, nil))
		if answer.Code == http.StatusNotImplemented {
			g.Expect(answer.Body.String()).To(ContainSubstring(operation.ID), "the 501 of %s", operation)
		} else {
			c.modelled = append(c.modelled, operation)
		}
	}
	return c
}

func TestEveryModelledOperationIsInACase(t *testing.T) {
	g := NewWithT(t)
	for _, line := range []int{1, 2} {
		c := coverageOf(t, line)
		unplayed := slices.Clone(c.modelled)
		for _, one := range c.cases {
			requests, err := fidelity.RecordedRequests(recordings.Files, one)
			g.Expect(err).NotTo(HaveOccurred())
			for _, request := range requests {
				played, _ := c.all.Find(request[0], request[1])
				unplayed = slices.DeleteFunc(unplayed, func(o fidelity.Operation) bool { return o == played })
			}
		}
		g.Expect(unplayed).To(BeEmpty(), "operations of %s that the fake answers and no case plays", c.version)
	}
}

func TestEveryRecordingHasACaseAndNoPathOfAMachine(t *testing.T) {
	g := NewWithT(t)
	expected := []string{"v1/operations.jsonl", "v2/operations.jsonl"}
	for _, c := range cases.All() {
		expected = append(expected, c.Name+".jsonl")
	}
	var found []string
	for _, pattern := range []string{"v?/*.jsonl", "v?/*/*.jsonl"} {
		names, err := fs.Glob(recordings.Files, pattern)
		g.Expect(err).NotTo(HaveOccurred())
		found = append(found, names...)
	}
	g.Expect(found).To(ConsistOf(expected))
	for _, name := range found {
		data, err := recordings.Files.ReadFile(name)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(data)).NotTo(Or(ContainSubstring("/fidelity-"), ContainSubstring("node_modules/.bin")), name)
	}
}

// A gate refuses an unknown event type, so each one that OpenCode sends must be known.
func TestEveryRecordedEventCanBeGated(t *testing.T) {
	g := NewWithT(t)
	notEvents := []string{"line", "end", "sync", "log.synced", "server.connected", "server.heartbeat"}
	label := regexp.MustCompile(`(?m)^\{"track":"event[^"]*","label":"([^" ]+)`)
	for _, c := range cases.All() {
		data, err := recordings.Files.ReadFile(c.Name + ".jsonl")
		g.Expect(err).NotTo(HaveOccurred())
		for _, found := range label.FindAllSubmatch(data, -1) {
			if kind := string(found[1]); !slices.Contains(notEvents, kind) {
				g.Expect(control.Match{Stage: control.StageEvent, Name: kind}.Validate()).To(Succeed(), c.Name)
			}
		}
	}
}
