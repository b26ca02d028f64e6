package settings

import (
	"strings"

	"github.com/hbollon/go-edlib"
)

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// misspelledKey finds the known key that an unknown one was meant to be. Unknown
// scalars are allowed, so without this `modl: x` would leave the model unpinned.
func misspelledKey(key string) (meant string, found bool) {
	const shortWord, longWord = 4, 8
	key = strings.ToLower(keySeparators.Replace(key))
	if key == "mode" { // OpenCode's own agent files have it.
		return "", false
	}
	for _, known := range knownKeys {
		allowed := 1
		if len(known) >= longWord {
			allowed = 2
		}
		if max(len(key)-len(known), len(known)-len(key)) > allowed {
			continue
		}
		// In a short word one other letter makes another word: rule, game, mind.
		if differing, err := edlib.HammingDistance(key, known); err == nil && differing == 1 && len(known) <= shortWord {
			continue
		}
		if edlib.OSADamerauLevenshteinDistance(key, strings.ToLower(known)) <= allowed {
			return known, true
		}
	}
	return "", false
}
