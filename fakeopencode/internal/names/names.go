// Package names lists what each line of OpenCode calls its operations, its events and
// the hooks that the fake runs.
package names

import (
	"embed"
	"fmt"
	"strings"
)

//go:embed v1 v2
var lists embed.FS

func read(line int, list string) string {
	data, _ := lists.ReadFile(fmt.Sprintf("v%d/%s.txt", line, list)) // It is embedded.
	return string(data)
}

// Routes has a row "METHOD /path operation" for each operation of a line. A fourth word
// is the release that added it.
func Routes(line int) string { return read(line, "operations") }

// Operations are the ids of a line's operations.
func Operations(line int) []string {
	var ids []string
	for row := range strings.Lines(Routes(line)) {
		ids = append(ids, strings.Fields(row)[2])
	}
	return ids
}

// Events are the types of a line's events, without a stream's greeting and heartbeat.
func Events(line int) []string { return strings.Fields(read(line, "events")) }

// Hooks are the hooks of a line that a gate can park.
func Hooks(line int) []string { return strings.Fields(read(line, "hooks")) }

// BuiltInPlugins are the ids of the plugins that 2.x lists before and after the user's.
func BuiltInPlugins() (before, after []string) {
	first, last, _ := strings.Cut(read(2, "plugins"), "*")
	return strings.Fields(first), strings.Fields(last)
}
