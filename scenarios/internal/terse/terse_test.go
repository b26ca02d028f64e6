package terse_test

import (
	"strings"
	"testing"
	"unicode"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
)

func TestPrintableLeavesNoControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := terse.Printable(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("%q", text)
		}
	})
}

func TestAMatchersMessageIsAFewShortLines(t *testing.T) {
	g := NewWithT(t)
	g.Expect(terse.Gomega(Equal(1).FailureMessage(0))).To(Equal("Expected 0 to equal 1"))
	g.Expect(len(terse.Gomega(BeEmpty().FailureMessage(make([]struct{ A, B []string }, 500))))).To(BeNumerically("<", 500))
}

func TestErrorsAreThoseLinesOfALogThatTellOfTrouble(t *testing.T) {
	log := "level=INFO msg=\"no error\"\njoined\ntime=1 level=ERROR msg=\"try 1 of 9\"\ntime=2 level=ERROR msg=\"try 2 of 9\"\nemitter stopped\n"
	NewWithT(t).Expect(terse.Errors(log)).To(Equal([]string{`level=ERROR msg="try 1 of 9"`, "emitter stopped"}))
}
