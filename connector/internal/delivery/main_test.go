package delivery

import (
	"flag"
	"os"
	"testing"
)

// TestMain seeds the property tests. A -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
