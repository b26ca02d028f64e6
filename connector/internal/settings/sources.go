package settings

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// value is one setting's text, with the place that it came from. The zero
// value is a setting that was not given.
type value struct {
	text string
	// origin names a flag, a variable, or a line of the agent file.
	origin string
}

func (v value) given() bool { return v.origin != "" }

func (v value) blank() bool { return strings.TrimSpace(v.text) == "" }

// items splits a comma-separated list, and drops blank and repeated entries.
func (v value) items() []string {
	var items []string
	seen := map[string]bool{}
	for item := range strings.SplitSeq(v.text, ",") {
		if item = strings.TrimSpace(item); item != "" && !seen[item] {
			seen[item] = true
			items = append(items, item)
		}
	}
	return items
}

// scalar picks the first value that is not blank, and trims it.
func scalar(candidates ...value) value {
	for _, v := range candidates {
		if !v.blank() {
			return value{text: strings.TrimSpace(v.text), origin: v.origin}
		}
	}
	return value{}
}

// list picks the first value that was given: an empty list is a choice too.
func list(candidates ...value) value {
	if i := slices.IndexFunc(candidates, value.given); i >= 0 {
		return candidates[i]
	}
	return value{}
}

// sources holds every place that a setting can come from. It collects refusals,
// so that one launch reports all that is wrong with it.
type sources struct {
	env      []string
	flags    Flags
	file     agentFile
	link     link
	material material

	problems []error
	notes    []string
}

// Lookup returns a variable of an environment. The last entry wins, as it does
// for a child process.
func Lookup(env []string, name string) (text string, found bool) {
	for _, entry := range slices.Backward(env) {
		if key, text, _ := strings.Cut(entry, "="); sameVariable(key, name) {
			return text, true
		}
	}
	return "", false
}

// Without returns a copy of an environment that lacks the named variables.
func Without(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(names, func(name string) bool { return sameVariable(key, name) })
	})
}

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// flag returns the flag that stands for a variable.
func (s *sources) flag(variable string) value { return s.flags.overrides[variable] }

// inherited returns a variable of the environment, whatever the flags say.
func (s *sources) inherited(variable string) value {
	if text, found := Lookup(s.env, variable); found {
		return value{text: text, origin: variable}
	}
	return value{}
}

// raw returns a variable, or the flag that beats it, as it was given.
func (s *sources) raw(variable string) value { return list(s.flag(variable), s.inherited(variable)) }

// get is raw for a scalar: trimmed, and not given if it is blank.
func (s *sources) get(variable string) value { return scalar(s.raw(variable)) }

// ParseBool reads a switch, in any letter case. ok is false if text is not one.
func ParseBool(text string) (on, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "1", "true", "yes", "on":
		return true, true
	case "0", "false", "no", "off":
		return false, true
	}
	return false, false
}

func (s *sources) boolean(variable string, fallback bool) bool {
	v := s.get(variable)
	if !v.given() {
		return fallback
	}
	on, ok := ParseBool(v.text)
	if !ok {
		s.refuse(v, "%q is neither on (1, true, yes, on) nor off (0, false, no, off)", v.text)
	}
	return on
}

func (s *sources) number(variable string, fallback, limit uint64) uint64 {
	v := s.get(variable)
	if !v.given() {
		return fallback
	}
	n, err := strconv.ParseUint(v.text, 10, 64)
	if err != nil || n > limit {
		s.refuse(v, "%q is not a whole number from 0 to %d", v.text, limit)
		return fallback
	}
	return n
}

func (s *sources) refuse(v value, format string, args ...any) {
	s.problems = append(s.problems, fmt.Errorf("%s: %w", cmp.Or(v.origin, "settings"), fmt.Errorf(format, args...)))
}

func (s *sources) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}
