//go:build !unix

package mcpx

import "io/fs"

// Without user ids no stray socket can be trusted.
func isOurs(fs.FileInfo) bool { return false }
