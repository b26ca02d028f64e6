package yamlfile_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
	"github.com/seatcheck/seatcheck/internal/yamlfile"
)

type document struct {
	Version int      `yaml:"version"`
	Names   []string `yaml:"names"`
}

func decode(text string) (document, error) {
	var d document
	file, err := yamlfile.Parse("a.yaml", []byte(text))
	if err != nil {
		return d, err
	}
	err = file.Decode(&d)
	return d, err
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	const clean = "version: 1\nnames:\n- é\n- |\n  two\n  lines\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":    clean,
		"BOM":      "\ufeff" + clean,
		"CRLF":     strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":       strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":   utf16,
		"comments": "# why\n\n---\n" + clean + "# end\n",
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(decode(text)).To(Equal(document{1, []string{"é", "two\nlines\n"}}))
		})
	}
}

func TestTextThatLooksLikeANumberIsKeptAsWritten(t *testing.T) {
	g := NewWithT(t)
	file, err := yamlfile.Parse("a.yaml", []byte("version: 1\nnames: [1.10, 007, True, &a 0x10, *a]\n"))
	g.Expect(err).NotTo(HaveOccurred())
	file.KeepText(func(keys []string) bool { return keys[0] == "names" })
	var d document
	g.Expect(file.Decode(&d)).To(Succeed())
	g.Expect(d).To(Equal(document{1, []string{"1.10", "007", "True", "0x10", "0x10"}}))
}

func TestANoBreakSpaceIsNamed(t *testing.T) {
	NewWithT(t).Expect(decode("version:\u00a01\nnames: []\n")).Error().To(MatchError(ContainSubstring("on line 1 a no-break space")))
}

func TestAnErrorNamesThePlaceAndTheCause(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"version: 1\nnmes: []":                  `a.yaml:2:1: unknown field "nmes"`,
		"version: one":                          "a.yaml:1:10: expected a number here",
		"version: 1\nnames: [\xe9]":             "a.yaml:2: the text is not UTF-8",
		"version: 1\n---\nversion: 2":           "a.yaml:3:8: a second YAML document",
		"version: 1\n---\n---\nnames: [a]":      "a.yaml:3:1: a second YAML document",
		"names: Use when: x":                    "in single quotes",
		"names: [team.a, >]":                    "in single quotes",
		"names: !include more.yaml":             "a.yaml:1:8: a ! starts a YAML tag",
		"names:\n- ! grep x":                    "a.yaml:2:3: a ! starts a YAML tag",
		"# nothing\n":                           "a.yaml: the file is empty",
		strings.Repeat("[", 100):                "a.yaml:1:65: values are nested deeper",
		strings.Repeat("- ", 100):               "a.yaml:1:129: values are nested deeper",
		strings.Repeat("#", yamlfile.MaxSize+1): "larger than the limit",
		laughs:                                  "aliases repeat more than the limit",
	} {
		_, err := decode(text)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestEachLimitIsExact(t *testing.T) {
	keys := func(format string) func(int) string {
		return func(n int) string {
			var text strings.Builder
			for i := range n {
				fmt.Fprintf(&text, format, i)
			}
			return text.String()
		}
	}
	for _, c := range []struct {
		limit   int
		write   func(n int) string
		refusal string
	}{
		{64, func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }, "nested deeper"},
		{1000, keys("k%d:\n- {a: 1}\n"), "a.yaml:2001:1: a mapping has more than the limit of 1000 keys"},
		{1000, func(n int) string { return "{" + keys("k%d: [a], ")(n) + "}" }, "1000 keys"},
		{1024, func(n int) string { return "sibling: 1\nouter:\n- [{" + strings.Repeat("k", n-len("outer")) + ": 1}]" }, "a.yaml:3:5: this key"},
		{1024, func(n int) string { return "- &a " + strings.Repeat("x", 1023) + strings.Repeat("\n- *a", n) }, "a.yaml:1026:3: aliases repeat"},
	} {
		g := NewWithT(t)
		g.Expect(yamlfile.Parse("a.yaml", []byte(c.write(c.limit)))).Error().NotTo(HaveOccurred())
		g.Expect(yamlfile.Parse("a.yaml", []byte(c.write(c.limit+1)))).Error().To(MatchError(ContainSubstring(c.refusal)))
	}
}

func TestErrorfPointsAtTheNearestValue(t *testing.T) {
	g := NewWithT(t)
	file, err := yamlfile.Parse("a.yaml", []byte("moves:\n  - send: a\n  - pass: 3s\n"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(file.Errorf("$.moves[1].pass", "too %s", "short")).To(MatchError("a.yaml:3:11: too short"))
	g.Expect(file.Errorf("$.moves[1].absent", "missing")).To(MatchError("a.yaml:3:5: missing"))
	g.Expect(file.Line("$.version")).To(Equal(1))
}

func TestAnyRunOfTokensIsReadOrRefused(t *testing.T) {
	tokens := rapid.SampledFrom([]string{
		"\n", "\n  ", "- ", ": ", "? ", "[", "]", "{", "}", ", ", "&a ", "*a", "!t ", "<<: ", "|", ">-", "# c", "~", "1", "''", `"`, "---", "...",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := "names: " + strings.Join(rapid.SliceOfN(tokens, 0, 8).Draw(t, "tokens"), "")
		if _, err := decode(text); err != nil && !strings.HasPrefix(err.Error(), "a.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("version: 1\nnames: &n [a, *n]\n")
	f.Add("%YAML 1.2\n---\n? a # b\n: &m {c: 1, <<: {d: 'e'}}\nnames:\n- >-\n  f\n- - *m\n- \"\\u00e9\"\n...\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decode(text); err != nil && !strings.HasPrefix(err.Error(), "a.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
