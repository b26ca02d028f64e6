package catalogue

import (
	"io/fs"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/fixtures/races"
	"github.com/seatcheck/seatcheck/scenarios/race"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// longestInRealTime is how much time a kept race may let pass and still be played outside the virtual tier.
const longestInRealTime = 70 * time.Second

// keptRaces panics on a file that does not parse, which no build that was tested has.
var keptRaces = sync.OnceValue(func() (list []suite.Scenario) {
	names, _ := fs.Glob(races.Files, "*") // the pattern is valid
	for _, name := range names {
		content, _ := races.Files.ReadFile(name) // it is embedded
		r, err := race.Parse(name, content)
		if err != nil {
			panic(err)
		}
		s := r.Scenario(race.NameOf(name))
		if r.Duration() > longestInRealTime {
			s.Needs |= suite.VirtualTime
		}
		list = append(list, s)
	}
	return list
})

// Races lists the kept races, each once for each of its lines.
func Races() []suite.Scenario { return suite.OnEachLine(keptRaces()...) }
