//go:build unix

package mcpx

import (
	"io/fs"
	"os"
	"syscall"
)

func isOurs(file fs.FileInfo) bool {
	stat, ok := file.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid()
}
