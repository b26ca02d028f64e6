//go:build live

package cases_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fixtures/recordings"
	"github.com/seatcheck/seatcheck/internal/fidelity"
	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

func TestLiveTheFakeAgreesWithOpenCode(t *testing.T) {
	for _, line := range []int{1, 2} {
		version, _, err := fidelity.RecordedOperations(recordings.Files, line)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			binary, err := realopencode.Inspect(t.Context(), testtools.OpenCode(t, version))
			NewWithT(t).Expect(err).NotTo(HaveOccurred())
			agrees(t, &binary)
		})
	}
}
