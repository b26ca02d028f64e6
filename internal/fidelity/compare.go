package fidelity

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/creachadair/mds/slice"
)

// A Difference is one place where the fake and real OpenCode part.
type Difference struct {
	// At names the place, as in "answer GET /session: body[0].title". The list of
	// known differences matches it.
	At string `json:"at"`
	// Context helps to find the place: what was sent, or what came before.
	Context string `json:"context,omitempty"`
	// Real and Fake are JSON, and empty where that side has nothing.
	Real string `json:"real,omitempty"`
	Fake string `json:"fake,omitempty"`
	// Reason is why the difference is accepted, if it is listed.
	Reason string `json:"reason,omitempty"`
}

func compare(genuine, fake transcript) []Difference {
	fake = renumber(genuine, fake)
	var differences []Difference
	for _, track := range slices.Concat(genuine, fake).tracks() {
		differences = append(differences, compareTrack(genuine.track(track), fake.track(track))...)
	}
	return differences
}

func (t transcript) tracks() []string {
	return slices.Compact(slices.Sorted(slices.Values(keys(t, func(e entry) string { return e.Track }))))
}

func (t transcript) track(name string) []entry {
	return slices.DeleteFunc(slices.Clone(t), func(e entry) bool { return e.Track != name })
}

// compareTrack aligns entries by their labels, so that one missing event is one
// difference and not a shift of all that follow.
func compareTrack(genuine, fake []entry) []Difference {
	var differences []Difference
	position := "at the start"
	align(genuine, fake, func(e entry) string { return e.Label }, func(g, f *entry) {
		switch {
		case f == nil:
			differences = append(differences, Difference{At: g.Track + " " + g.Label, Context: position, Real: compact(g.Value)})
		case g == nil:
			differences = append(differences, Difference{At: f.Track + " " + f.Label, Context: position, Fake: compact(f.Value)})
		default:
			context := position
			if object, _ := g.Value.(map[string]any); object["sent"] != nil {
				context = "given " + compact(object["sent"])
			}
			for _, d := range compareValues("", g.Value, f.Value) {
				d.At, d.Context = g.Track+" "+g.Label+": "+strings.TrimPrefix(d.At, "."), context
				differences = append(differences, d)
			}
			position = "after " + g.Label
		}
	})
	return differences
}

// align calls each for every pair of items with the same key, in order, and for
// every item that has no partner.
func align[T any](left, right []T, key func(T) string, each func(l, r *T)) {
	for _, edit := range slice.EditScript(keys(left, key), keys(right, key)) {
		if edit.Op == slice.OpCopy {
			for i := range edit.X {
				each(&left[i], &right[i])
			}
			left, right = left[len(edit.X):], right[len(edit.X):]
			continue
		}
		for i := range edit.X {
			each(&left[i], nil)
		}
		for i := range edit.Y {
			each(nil, &right[i])
		}
		left, right = left[len(edit.X):], right[len(edit.Y):]
	}
	for i := range left { // Equal sequences have an empty script.
		each(&left[i], &right[i])
	}
}

func keys[T any](items []T, key func(T) string) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = key(item)
	}
	return all
}

// absent stands for the value of a missing key or item, which null cannot.
type absent struct{}

func compareValues(path string, genuine, fake any) []Difference {
	if reflect.DeepEqual(genuine, fake) {
		return nil
	}
	var differences []Difference
	switch g := genuine.(type) {
	case map[string]any:
		if f, ok := fake.(map[string]any); ok {
			both := maps.Clone(g)
			maps.Copy(both, f)
			for _, key := range slices.Sorted(maps.Keys(both)) {
				differences = append(differences, compareValues(path+"."+key, member(g, key), member(f, key))...)
			}
			return differences
		}
	case []any:
		if f, ok := fake.([]any); ok {
			for i := range max(len(g), len(f)) {
				differences = append(differences, compareValues(fmt.Sprintf("%s[%d]", path, i), item(g, i), item(f, i))...)
			}
			return differences
		}
	}
	if g, f := compact(genuine), compact(fake); g != f {
		return []Difference{{At: path, Real: g, Fake: f}}
	}
	return nil
}

func member(object map[string]any, key string) any {
	if value, ok := object[key]; ok {
		return value
	}
	return absent{}
}

func item(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return absent{}
}

// compact is JSON on one line, with sorted keys and no HTML escapes.
func compact(value any) string {
	if value == (absent{}) {
		return ""
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Every value here came from JSON.
	return strings.TrimSuffix(text.String(), "\n")
}
