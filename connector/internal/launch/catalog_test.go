package launch

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

func TestCatalogIsReadAsPrinted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := []Model{}
		var printed strings.Builder
		for range rapid.IntRange(0, 4).Draw(t, "models") {
			model := Model{ID: rapid.StringMatching(`[a-z]+/[a-z0-9/:.-]+`).Draw(t, "id"), Variants: []string{}}
			var variants []string
			for _, name := range rapid.SliceOfDistinct(rapid.StringMatching(`[a-z]+`), rapid.ID).Draw(t, "variants") {
				model.Variants = append(model.Variants, name)
				variants = append(variants, fmt.Sprintf("%q: {\"options\": {}}", name))
			}
			name, _ := json.Marshal(rapid.String().Draw(t, "name"))
			notice := rapid.SampledFrom([]string{"", "Models cache refreshed\n"}).Draw(t, "notice")
			fmt.Fprintf(&printed, "%s%s\n{\n  \"name\": %s,\n  \"variants\": {%s}\n}\n", notice, model.ID, name, strings.Join(variants, ","))
			want = append(want, model)
		}
		NewWithT(t).Expect(parseCatalog(printed.String())).To(Equal(want))
	})
}

func TestCatalogThatIsCutShortIsRefused(t *testing.T) {
	NewWithT(t).Expect(parseCatalog("a/b\n{\n  \"id\": ")).Error().To(MatchError(ContainSubstring(`"a/b"`)))
}

func FuzzCatalog(f *testing.F) {
	f.Add("a/b\n{\n  \"variants\": {\"low\": {}}\n}\na/c\n{\"variants\": null}\n")
	f.Fuzz(func(t *testing.T, printed string) {
		if models, _ := parseCatalog(printed); len(models) > strings.Count(printed, "\n{") {
			t.Errorf("%d models came out of fewer entries", len(models))
		}
	})
}
