//go:build !linux

package sandbox

import (
	"errors"
	"fmt"
)

// ForbidWrites works on Linux alone, where one process can set another's limits.
func ForbidWrites(int, bool) error { return fmt.Errorf("needs Linux: %w", errors.ErrUnsupported) }
