package testtools

import (
	"os"
	"path/filepath"
	"testing"
)

// Generated fails unless the file at path, from the root of the checkout, holds
// content. With UPDATE=1 in the environment it writes the file instead.
func Generated(tb testing.TB, path, content string) {
	tb.Helper()
	file := filepath.Join(Root(tb), path)
	if os.Getenv("UPDATE") == "1" {
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(file); string(stored) != content {
		tb.Errorf("%s is out of date; run `make generate`", path)
	}
}
