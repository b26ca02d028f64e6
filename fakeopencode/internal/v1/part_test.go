package v1

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestADataURLIsReadAsFarAsItIsWellFormed(t *testing.T) {
	for data, want := range map[string]string{"text/plain,a%20b": "a b", "text/plain;base64,YWJj": "abc", "text/plain;base64,YWJj!": "abc", "text/plain": ""} {
		NewWithT(t).Expect(dataText(data)).To(Equal(want), data)
	}
}
