package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
)

// Rule is the id of a rule, such as "batch.renew".
type Rule string

// Profile is the part of the id before the dot.
func (r Rule) Profile() string {
	profile, _, _ := strings.Cut(string(r), ".")
	return profile
}

// Level says of which connectors a rule is asked.
type Level string

// The levels.
const (
	// Core is asked of each connector that claims the rule's profile.
	Core Level = "core"
	// Extra is asked only of a connector that claims the rule itself.
	Extra Level = "extra"
	// CoreOn1 is core on 1.x and extra on 2.x.
	CoreOn1 Level = "core/1"
)

// Definition is what a rule says.
type Definition struct {
	ID    Rule
	Level Level
	Says  string
}

// Rules lists the built-in rules.
func Rules() []Definition { return slices.Clone(definitions) }

// Definition finds the rule. One that is not built in is extra and says nothing.
func (r Rule) Definition() Definition {
	if i := slices.IndexFunc(definitions, func(d Definition) bool { return d.ID == r }); i >= 0 {
		return definitions[i]
	}
	return Definition{ID: r, Level: Extra}
}

// CheckRules refuses an id that no rule has.
func CheckRules(rules ...Rule) error {
	for _, rule := range rules {
		if rule.Definition().Says != "" {
			continue
		}
		var ids []string
		for _, d := range definitions {
			ids = append(ids, string(d.ID))
		}
		nearest, _ := edlib.FuzzySearch(string(rule), ids, edlib.OSADamerauLevenshtein) // it fails only for an unknown algorithm
		return fmt.Errorf("no rule has the id %q; the nearest is %s, and `seatcheck list` shows them all", rule, cmp.Or(nearest, "none"))
	}
	return nil
}

// Profiles lists the profiles of the built-in rules.
func Profiles() (profiles []string) {
	for _, d := range definitions {
		profiles = append(profiles, d.ID.Profile())
	}
	return slices.Compact(profiles)
}

// CheckProfile refuses a name that no profile has.
func CheckProfile(profile string) error {
	if !slices.Contains(Profiles(), profile) {
		return fmt.Errorf("%q is not one of the profiles: %s", profile, strings.Join(Profiles(), ", "))
	}
	return nil
}

// Claims is what a connector says that it does. A nil *Claims claims everything.
type Claims struct {
	// Profiles need not list mesh and batch, which every connector is held to.
	Profiles []string
	Extras   []Rule
}

func (c *Claims) validate() error {
	if c == nil {
		return nil
	}
	problem := CheckRules(c.Extras...)
	for _, profile := range c.Profiles {
		problem = cmp.Or(problem, CheckProfile(profile))
	}
	return problem
}

// Profile reports whether a profile is claimed.
func (c *Claims) Profile(profile string) bool {
	return c == nil || profile == "mesh" || profile == "batch" || slices.Contains(c.Profiles, profile)
}

// Asks reports whether a rule is asked of the connector on a line.
func (c *Claims) Asks(rule Rule, line int) bool {
	if c == nil || slices.Contains(c.Extras, rule) {
		return true
	}
	level := rule.Definition().Level
	return c.Profile(rule.Profile()) && (level == Core || level == CoreOn1 && line == 1)
}

// onLine says whether an invariant's profile, or rule, is asked of the connector.
func (c *Claims) onLine(line int) func(id string) bool {
	return func(id string) bool {
		if strings.Contains(id, ".") {
			return c.Asks(Rule(id), line)
		}
		return c.Profile(id)
	}
}
