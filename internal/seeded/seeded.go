// Package seeded fixes the seed of a test binary's property tests, so that every
// run tries the same cases. Import it for that effect. A -rapid.seed on the
// command line still wins.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // It defines the flag.
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
