package catalogue

import (
	"io/fs"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fixtures/races"
	"github.com/seatcheck/seatcheck/scenarios/race"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// longestInRealTime is how much time a kept race may let pass and still be played outside the virtual tier.
const longestInRealTime = 70 * time.Second

// Races lists the kept races, each once for each of its lines. With patterns it reads only those that one may select.
// It panics on a file that does not parse, which no build that was tested has.
func Races(patterns ...string) []suite.Scenario {
	var list []suite.Scenario
	files, _ := fs.Glob(races.Files, "*") // the pattern is valid
	for _, file := range files {
		selected := func(s suite.Scenario) bool { return slices.ContainsFunc(patterns, s.Matches) }
		if len(patterns) > 0 && !slices.ContainsFunc(suite.OnEachLine(suite.Scenario{Name: race.NameOf(file)}), selected) {
			continue
		}
		content, _ := races.Files.ReadFile(file) // it is embedded
		r, err := race.Parse(file, content)
		if err != nil {
			panic(err)
		}
		s := r.Scenario(race.NameOf(file))
		if r.Duration() > longestInRealTime {
			s.Needs |= suite.VirtualTime
		}
		list = append(list, s)
	}
	return suite.OnEachLine(list...)
}
