package config

import (
	"encoding/json"
	"iter"
	"slices"
)

// object is a JSON object that keeps the order of its keys, which decides between permission rules.
// Its values are *object, []any, string, bool, json.Number or nil. A nil *object reads as empty.
type object struct {
	keys   []string
	values map[string]any
}

// newObject makes an object from keys and values in turn.
func newObject(pairs ...any) *object {
	o := &object{values: map[string]any{}}
	for pair := range slices.Chunk(pairs, 2) {
		key, _ := pair[0].(string)
		o.set(key, pair[1])
	}
	return o
}

func (o *object) all() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		if o == nil {
			return
		}
		for _, key := range o.keys {
			if !yield(key, o.values[key]) {
				return
			}
		}
	}
}

// children yields the members that are objects.
func (o *object) children() iter.Seq2[string, *object] {
	return func(yield func(string, *object) bool) {
		for key, value := range o.all() {
			if child, ok := value.(*object); ok && !yield(key, child) {
				return
			}
		}
	}
}

func (o *object) get(key string) any {
	if o == nil {
		return nil
	}
	return o.values[key]
}

func (o *object) has(key string) bool { return o.get(key) != nil }
func (o *object) empty() bool         { return o == nil || len(o.keys) == 0 }

func (o *object) child(key string) *object {
	child, _ := o.get(key).(*object)
	return child
}

func (o *object) text(key string) string {
	text, _ := o.get(key).(string)
	return text
}

func (o *object) flag(key string) bool { return o.get(key) == true }

func (o *object) list(key string) []any {
	list, _ := o.get(key).([]any)
	return list
}

func (o *object) set(key string, value any) {
	if _, known := o.values[key]; !known {
		o.keys = append(o.keys, key)
	}
	o.values[key] = value
}

// ensure is the child of that name, added if it is missing.
func (o *object) ensure(key string) *object {
	if o.child(key) == nil {
		o.set(key, newObject())
	}
	return o.child(key)
}

// add appends to the list of that name.
func (o *object) add(key string, items ...any) {
	if len(items) > 0 {
		o.set(key, append(slices.Clip(o.list(key)), items...))
	}
}

// copyAs copies the members of from that exist, given as old and new names in turn.
func (o *object) copyAs(from *object, names ...string) *object {
	for pair := range slices.Chunk(names, 2) {
		if from.has(pair[0]) {
			o.set(pair[1], from.get(pair[0]))
		}
	}
	return o
}

// filter is a shallow copy with the members that keep accepts.
func (o *object) filter(keep func(key string) bool) *object {
	kept := newObject()
	for key, value := range o.all() {
		if keep(key) {
			kept.set(key, value)
		}
	}
	return kept
}

func (o *object) only(keys ...string) *object {
	return o.filter(func(key string) bool { return slices.Contains(keys, key) })
}

func (o *object) without(keys ...string) *object {
	return o.filter(func(key string) bool { return !slices.Contains(keys, key) })
}

// merge lays over on o: objects are merged, other values replace. No object ends up shared.
func (o *object) merge(over *object) *object {
	for key, value := range over.all() {
		if child, ok := value.(*object); ok {
			o.ensure(key).merge(child)
		} else {
			o.set(key, value)
		}
	}
	return o
}

// encode is the JSON of one of object's value types.
func encode(value any) json.RawMessage { return appendJSON(nil, value) }

func appendJSON(out []byte, value any) []byte {
	switch value := value.(type) {
	case *object:
		out = append(out, '{')
		separator := ""
		for key, member := range value.all() {
			out = append(appendJSON(append(out, separator...), key), ':')
			out, separator = appendJSON(out, member), ","
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, item)
		}
		return append(out, ']')
	}
	scalar, err := json.Marshal(value)
	if err != nil { // YAML has numbers that JSON lacks
		return append(out, "null"...)
	}
	return append(out, scalar...)
}
