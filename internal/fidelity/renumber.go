package fidelity

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var aliasNumber = regexp.MustCompile(`([a-z]+#)\d+`)

// renumber gives each id of the fake the number of the real id in whose place it
// first stands. Otherwise one id more on either side would make all later ones differ.
// No two ids get the same number, so a wrong reference stays a difference.
func renumber(genuine, fake transcript) transcript {
	names := partners{toReal: map[string]string{}, taken: map[string]bool{}}
	for _, track := range genuine.tracks() {
		align(genuine.track(track), fake.track(track), func(e entry) string { return unnumbered(e.Label) }, func(g, f *entry) {
			if g != nil && f != nil {
				names.learn(g.Label, f.Label)
				names.learn(g.Value, f.Value)
			}
		})
	}
	text := aliasNumber.ReplaceAllStringFunc(compact(fake), func(alias string) string {
		if partner, found := names.toReal[alias]; found {
			return partner
		}
		if names.taken[alias] {
			return alias + "'"
		}
		return alias
	})
	var renumbered transcript
	_ = json.Unmarshal([]byte(text), &renumbered) // Only letters and digits have changed.
	return renumbered
}

func unnumbered(text string) string { return aliasNumber.ReplaceAllString(text, "$1") }

type partners struct {
	toReal map[string]string
	taken  map[string]bool
}

func (p partners) learn(genuine, fake any) {
	switch g := genuine.(type) {
	case map[string]any:
		f, _ := fake.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(g)) {
			p.learn(g[key], f[key])
		}
	case []any:
		f, _ := fake.([]any)
		for i := range min(len(g), len(f)) {
			p.learn(g[i], f[i])
		}
	case string:
		if f, _ := fake.(string); strings.Contains(g, "#") && unnumbered(g) == unnumbered(f) {
			p.pair(aliasNumber.FindAllString(g, -1), aliasNumber.FindAllString(f, -1))
		}
	}
}

func (p partners) pair(genuine, fake []string) {
	for i := range min(len(genuine), len(fake)) {
		if p.toReal[fake[i]] == "" && !p.taken[genuine[i]] {
			p.toReal[fake[i]], p.taken[genuine[i]] = genuine[i], true
		}
	}
}
