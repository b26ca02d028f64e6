package patch_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/patch"
)

func TestAHunkIsFoundByItsText(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(root, name)
		g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		return path
	}
	p, err := patch.Read(write("off.patch", "Rule: batch.wake\n\ndiff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -90 +90 @@\n-on\n+off\n"))
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(p.Field("Rule")).To(Equal("batch.wake"))

	write("a.go", "moon\non\nonce\n")
	g.Expect(patch.Patched(root, p.Changes[0])).To(Equal("moon\noff\nonce\n"))
	for source, complaint := range map[string]string{"moon\n": "0 times", "on\nor\non\n": "2 times"} {
		write("a.go", source)
		g.Expect(patch.Patched(root, p.Changes[0])).Error().To(MatchError(ContainSubstring(complaint)))
	}
}
