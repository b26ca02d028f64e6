package engine

import (
	"slices"
	"strings"
)

// withSubcommand lists common programs whose first argument is part of what "always"
// allows.
var withSubcommand = []string{"bun", "cargo", "docker", "git", "go", "kubectl", "make", "npm", "pip", "pnpm", "yarn"}

// scriptRunners are those of them for which the script after "run" is part of it too.
var scriptRunners = []string{"bun", "npm", "pnpm", "yarn"}

// ShellPermission returns the request for a tool call that runs a command line: each
// simple command is a resource, and "always" allows its program.
func (s *Step) ShellPermission(call *Part, line string) *Permission {
	p := &Permission{Session: s.Session, Agent: s.Agent, Action: call.Tool, MessageID: s.Message.ID, CallID: call.CallID}
	for _, command := range simpleCommands(line) {
		words := strings.Fields(command)
		program := words[0]
		if program == "cd" {
			continue
		}
		if len(words) > 1 && slices.Contains(withSubcommand, program) {
			program += " " + words[1]
			if len(words) > 2 && words[1] == "run" && slices.Contains(scriptRunners, words[0]) {
				program += " " + words[2]
			}
		}
		if !slices.Contains(p.Resources, command) {
			p.Resources = append(p.Resources, command)
		}
		if !slices.Contains(p.Save, program+" *") {
			p.Save = append(p.Save, program+" *")
		}
	}
	return p
}

// simpleCommands splits a command line at the operators that stand outside quotes.
func simpleCommands(line string) []string {
	var commands []string
	var quote byte
	start := 0
	cut := func(end int) {
		if command := strings.TrimSpace(line[start:end]); command != "" {
			commands = append(commands, command)
		}
		start = end + 1
	}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == ';' || c == '|' || c == '\n' || (c == '&' && !redirects(line, i)):
			cut(i)
		}
	}
	cut(len(line))
	return commands
}

// redirects tells whether the ampersand at i belongs to >& or &>.
func redirects(line string, i int) bool {
	return strings.HasSuffix(line[:i], ">") || strings.HasPrefix(line[i+1:], ">")
}
