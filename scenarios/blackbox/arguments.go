package blackbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var commandNames = []string{"spawn", "models", "mcpx"}

// flagVariables lists the flags that scenarios use, each with the setting of
// Cotal's that does the same, if there is one. One that ends in "=" takes the flag's value.
var flagVariables = map[string]string{
	"no-events":        "COTAL_EVENTS=0",
	"model":            "COTAL_MODEL=",
	"variant":          "COTAL_VARIANT=",
	"prompt":           "COTAL_OPENCODE_PROMPT=",
	"events-reasoning": "",
	"fresh":            "",
	"mcpx":             "",
	"refresh":          "",
	"resume":           "",
	"share-tools":      "",
}

// invocation returns the command line for a launch, and the variables that stand
// in for flags which the connector lacks.
func (c *Connector) invocation(launch rig.Launch) (args, env []string, err error) {
	command := cmp.Or(launch.Command, "spawn")
	if c.builtIn {
		return slices.Concat(c.Command, []string{command}, launch.Args), nil, nil
	}
	words, declared := c.Commands[command]
	if !declared && command != "spawn" {
		reason := fmt.Sprintf("The connector file claims rules that are checked by running its %s command, but has no key commands.%[1]s.", command)
		return nil, nil, &rig.Failure{Setup: true, Reason: reason + " Add the key, or take the claim out."}
	}
	args = slices.Concat(c.Command, words)

	flags := splitFlags(launch.Args)
	if command == "spawn" && c.eventsInTheWay(launch) {
		flags = append(flags, flag{name: "no-events"})
	}
	for _, f := range flags {
		spelling, variable := c.Flags[f.name], flagVariables[f.name]
		switch {
		case len(spelling) > 0:
			args = append(args, f.spelled(spelling)...)
		case variable != "":
			env = append(env, variable+strings.Join(f.value, ""))
		default:
			return nil, nil, unsupported("needs flags." + f.name + " in the connector file")
		}
	}
	return args, env, nil
}

// eventsInTheWay reports whether the connector, which has no event plane on this
// line, would rightly refuse a scenario that is about something else.
func (c *Connector) eventsInTheWay(launch rig.Launch) bool {
	hasPlane := c.claims().Asks("events.runs", launch.Line)
	_, chosen := launch.Env["COTAL_EVENTS"]
	_, required := launch.Env["COTAL_EVENTS_REQUIRED"]
	return !hasPlane && !chosen && !required && !slices.Contains(launch.Args, "--no-events")
}

// flag is one of a scenario's flags, with its value if it has one.
type flag struct {
	name  string
	value []string
}

func splitFlags(args []string) []flag {
	var flags []flag
	for _, arg := range args {
		text, isFlag := strings.CutPrefix(arg, "--")
		if !isFlag && len(flags) > 0 {
			flags[len(flags)-1].value = []string{arg}
			continue
		}
		parts := strings.SplitN(text, "=", 2)
		flags = append(flags, flag{name: parts[0], value: parts[1:]})
	}
	return flags
}

func (f flag) spelled(spelling []string) []string {
	words := slices.Concat(spelling, f.value)
	if last := len(spelling) - 1; strings.HasSuffix(spelling[last], "=") {
		return append(words[:last], strings.Join(words[last:], ""))
	}
	return words
}

// unsupported says what a scenario needs to start its seat, as in "needs OpenCode 1.x". The scenario is skipped.
type unsupported string

func (u unsupported) Error() string { return string(u) }

func (unsupported) Is(target error) bool { return target == errors.ErrUnsupported }
