// Package dropin has only tests, with the build tag live. They put the fake in
// OpenCode's place under its official clients, its `run` command and its TUI,
// and time the two side by side.
package dropin
