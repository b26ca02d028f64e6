// Package version tells which release of seatcheck a binary was built from.
package version

import "runtime/debug"

// release is set by the linker in the archives of `make dist`.
var release string

// String is the release, or the module version that the Go tool recorded.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
