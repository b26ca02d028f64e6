package v1

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestForkTitle(t *testing.T) {
	for title, want := range map[string]string{"a": "a (fork #1)", "a (fork #9)": "a (fork #10)", "a (fork #x)": "a (fork #x) (fork #1)"} {
		NewWithT(t).Expect(forkTitle(title)).To(Equal(want))
	}
}
