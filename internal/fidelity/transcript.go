package fidelity

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

// An entry is one thing that was seen. Entries are in order within their track.
// Between tracks there is none: an answer and an event travel on different
// connections.
type entry struct {
	Track string `json:"track"`
	Label string `json:"label"`
	Value any    `json:"value"`
}

// A transcript is the normalised entries of one take, grouped by track.
type transcript []entry

func (p *Player) transcribe(races []Race) transcript {
	entries := slices.Clone(p.entries)
	for i := range entries {
		entries[i].Value = plainJSON(entries[i].Value)
	}
	for _, stream := range p.streams {
		entries = append(entries, stream.entries(races)...)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.Track, b.Track) })
	entries = joinDeltas(entries)

	names := newNormaliser(p.host.work)
	if server := p.host.server; server != nil {
		names.password = server.Password
	}
	for i, e := range entries {
		entries[i].Label, entries[i].Value = names.text(e.Label), names.value("", e.Value)
	}
	return entries
}

// entries puts the stream's events on its own track, or on that of their race.
func (s *Stream) entries(races []Race) []entry {
	tracks := make([][]entry, len(races)+1)
	for _, event := range s.recorded {
		i := slices.IndexFunc(races, func(r Race) bool { return slices.ContainsFunc(r.Events, event.Matches) })
		e := entry{Track: s.name, Label: event.label(), Value: event.Value()}
		if i >= 0 {
			e.Track += "~" + races[i].Name
		}
		tracks[i+1] = append(tracks[i+1], e)
	}
	for i, race := range races {
		if race.Optional {
			tracks[i+1] = nil
		} else if race.AnyOrder {
			slices.SortStableFunc(tracks[i+1], func(a, b entry) int { return cmp.Compare(s.sortKey(a), s.sortKey(b)) })
		}
	}
	return slices.Concat(tracks...)
}

// sortKey is the same for an event on both sides, whatever its ids and times.
func (s *Stream) sortKey(e entry) string {
	return e.Label + compact(newNormaliser(s.player.host.work).value("", e.Value))
}

// joinDeltas makes one event of each run of deltas to the same text.
func joinDeltas(entries []entry) []entry {
	var joined []entry
	for _, e := range entries {
		if len(joined) > 0 {
			last := joined[len(joined)-1]
			if earlier, later := deltaOf(last), deltaOf(e); last.Track == e.Track && last.Label == e.Label && continues(earlier, later) {
				earlier["delta"] = earlier["delta"].(string) + later["delta"].(string)
				continue
			}
		}
		joined = append(joined, e)
	}
	return joined
}

// deltaOf is the payload of an event that streams text, or nil.
func deltaOf(e entry) map[string]any {
	object, _ := e.Value.(map[string]any)
	for _, key := range []string{"payload", "properties", "data"} {
		if inner, ok := object[key].(map[string]any); ok {
			object = inner
		}
	}
	if _, ok := object["delta"].(string); !ok {
		return nil
	}
	return object
}

func continues(earlier, later map[string]any) bool {
	if earlier == nil || later == nil {
		return false
	}
	later = maps.Clone(later)
	later["delta"] = earlier["delta"]
	return reflect.DeepEqual(earlier, later)
}

// plainJSON restates a value as maps, slices and scalars.
func plainJSON(value any) any {
	var plain any
	if data, err := json.Marshal(value); err != nil || json.Unmarshal(data, &plain) != nil {
		return "(not JSON)"
	}
	return plain
}
