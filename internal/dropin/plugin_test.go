//go:build live

package dropin

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/seatcheck/seatcheck/internal/testtools"
)

// BenchmarkPluginBesideOpenCode loads the guide's plugin on both sides.
func BenchmarkPluginBesideOpenCode(b *testing.B) {
	b.Setenv("PATH", filepath.Dir(testtools.Bun(b))+string(os.PathListSeparator)+os.Getenv("PATH"))
	plugin := filepath.Join(testtools.Root(b), "examples", "plugin")
	besideOpenCode(b, func(int) map[string]any { return map[string]any{"plugin": []string{plugin}} })
}
