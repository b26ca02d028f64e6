//go:build unix

package pool_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/internal/pool"
)

func TestAJobThatKillsItsProcessDoesNotAffectTheNext(t *testing.T) {
	g := NewWithT(t)
	const doubler = `while read n; do [ $n = 0 ] && echo "panic: zero" >&2 && exit 2; echo $((n*2)); done`
	w := pool.Process[int, int]{Command: []string{"sh", "-c", doubler}}
	defer w.Stop()
	var heard []int
	hear := func(n int) bool {
		heard = append(heard, n)
		return true
	}
	g.Expect(w.Do(t.Context(), 1, hear)).To(Succeed())
	g.Expect(w.Do(t.Context(), 0, hear)).To(HaveField("Cause", "panic: zero"))
	g.Expect(w.Do(t.Context(), 2, hear)).To(Succeed())
	g.Expect(heard).To(Equal([]int{2, 4}))
}
