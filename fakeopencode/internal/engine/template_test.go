package engine

import (
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestPlaceholdersInOrderLoseNoArgument(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringMatching(`[a-z]+`)).Draw(t, "words")
		var template strings.Builder
		for i := range rapid.IntRange(1, 12).Draw(t, "placeholders") {
			template.WriteString(" $" + strconv.Itoa(i+1))
		}
		NewWithT(t).Expect(strings.Fields(ExpandTemplate(template.String(), strings.Join(words, " ")))).To(HaveExactElements(words))
	})
}

func FuzzExpandTemplate(f *testing.F) {
	f.Add("$0 $99999999999999999999 $2", `"a b' c`)
	f.Fuzz(func(t *testing.T, template, arguments string) {
		if text := ExpandTemplate(template, arguments); text != strings.TrimSpace(text) {
			t.Errorf("%q is not trimmed", text)
		}
	})
}
