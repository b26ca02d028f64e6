package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// A 2.x plugin may offer a tool directly, or leave it to code that the tool execute
// runs. The system prompt then lists it, as in tools.name( or tools.namespace.name(.
var (
	catalogEntry = regexp.MustCompile(`- (tools(?:\.[\w$]+|\["[^"]+"\])+)\(`)
	pathPart     = regexp.MustCompile(`[\w$-]+`)
)

// codeMode has the expression for each tool that execute reaches, by the name that it would have if it were offered directly.
func (t *Turn) codeMode() map[string]string {
	paths := map[string]string{}
	if t.lists("execute") {
		for _, entry := range catalogEntry.FindAllStringSubmatch(t.SystemPrompt(), -1) {
			paths[strings.Join(pathPart.FindAllString(entry[1], -1)[1:], "_")] = entry[1]
		}
	}
	return paths
}

func (t *Turn) lists(tool string) bool {
	return slices.ContainsFunc(t.Tools, func(listed script.Tool) bool { return listed.Name == tool })
}

// Offered names the tools that the model can reach, in either way.
func (t *Turn) Offered() []string {
	names := slices.Sorted(maps.Keys(t.codeMode()))
	for _, tool := range t.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// Use is the step by which the model calls a tool, in the way in which it is offered.
func (t *Turn) Use(tool string, arguments any) script.Step {
	call := &script.ToolCall{Name: tool, Input: arguments}
	if t.lists(tool) {
		return script.Step{Tool: call}
	}
	if paths := t.codeMode(); len(paths) > 0 {
		if arguments == nil {
			arguments = struct{}{}
		}
		// OpenCode cuts a long catalog short.
		code := fmt.Sprintf("return await %s(%s)", cmp.Or(paths[tool], fmt.Sprintf("tools[%q]", tool)), must(json.Marshal(arguments)))
		call = &script.ToolCall{Name: "execute", Input: map[string]string{"code": code}}
	}
	return script.Step{Tool: call}
}
