// Package realopencode runs an OpenCode executable offline: with a scratch
// home, no downloads, and a local model in place of a provider. The fake takes
// the same arguments, so the package starts either.
package realopencode

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Binary is an OpenCode executable whose version is known.
type Binary struct {
	Path    string // absolute
	Version string // such as "1.19.5"
	Line    int    // the major version: 1 or 2
}

// 1.x prints "1.19.5" and 2.x prints "opencode v2.2.5".
var versionLine = regexp.MustCompile(`^(?:opencode v)?(([12])\.\d+\.\d+\S*)$`)

// Inspect finds the executable, on PATH if name is bare, and asks its version.
func Inspect(ctx context.Context, name string) (Binary, error) {
	path, err := locate(name)
	if err != nil {
		return Binary{}, err
	}
	// Even --version makes OpenCode create its folders.
	home, err := os.MkdirTemp("", "opencode-version-")
	if err != nil {
		return Binary{}, err
	}
	defer os.RemoveAll(home)

	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Env = Environment(home)
	out, err := cmd.Output()
	if err != nil {
		return Binary{}, fmt.Errorf("%s --version: %w", name, err)
	}
	printed := strings.TrimSpace(string(out))
	match := versionLine.FindStringSubmatch(printed)
	if match == nil {
		return Binary{}, fmt.Errorf("%s --version printed %.60q, which is no version of OpenCode 1.x or 2.x", name, printed)
	}
	line, _ := strconv.Atoi(match[2])
	return Binary{Path: path, Version: match[1], Line: line}, nil
}

func locate(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
