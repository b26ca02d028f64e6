//go:build !linux

package sandbox

import (
	"errors"
	"fmt"
)

// adoptOrphans does nothing, as only Linux can. Elsewhere a process escapes the
// keeper if it has left the program's group and its parent has ended.
func adoptOrphans() error { return nil }

// ForbidWrites works on Linux alone, where one process can set another's limits.
func ForbidWrites(int, bool) error { return fmt.Errorf("needs Linux: %w", errors.ErrUnsupported) }
