package cases_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	fake "github.com/seatcheck/seatcheck/fakeopencode/cli"
	"github.com/seatcheck/seatcheck/fixtures/recordings"
	"github.com/seatcheck/seatcheck/internal/fidelity"
	"github.com/seatcheck/seatcheck/internal/fidelity/cases"
	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

// TestMain is the fake when started under its name, so the tests need no build.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "opencode" {
		os.Exit(fake.Main(os.Args[1:]))
	}
	m.Run()
}

func TestTheFakeAgreesWithTheRecordings(t *testing.T) {
	if testing.Short() {
		t.Skip("it mostly waits on child processes")
	}
	agrees(t, nil)
}

func agrees(t *testing.T, opencode *realopencode.Binary) {
	check := fidelity.Check{
		Real: opencode, Recordings: recordings.Files, Catalogue: cases.All(),
		Select: func(c fidelity.Case) bool { return !c.Slow && (opencode == nil || c.Timed == "") },
	}
	report, err := check.Run(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	if !report.Passed {
		var text strings.Builder
		report.WriteText(&text)
		t.Fatal("\n" + text.String())
	}
	// Without Bun those cases were skipped, which this makes visible, and a failure in CI.
	t.Run("with plugins", func(t *testing.T) { testtools.Bun(t) })
}
