// Package shape decodes request bodies the way OpenCode's schemas do: unknown keys
// are dropped, keys are case-sensitive, and the first mismatch is reported in
// OpenCode's words.
//
// The Go type is the schema. A field without omitempty or omitzero is required; one
// with either is optional and may be null. A shape tag refines a field with a list of
//
//	notnull        an optional field that may not be null
//	prefix=msg_    a string that starts so
//	enum=a|b       one of these strings
//	as=Name        what a mismatch calls the type
//	of=Name        the same for the items of an array
//
// A json.RawMessage is any value, and an [Object] any object.
package shape

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// An Object is a JSON object with any keys.
type Object = map[string]json.RawMessage

// ErrSyntax says that a body is not JSON.
var ErrSyntax = errors.New("not valid JSON")

// A Mismatch is a value that does not fit its type.
type Mismatch struct {
	// Problem is "Missing key" or "Expected …".
	Problem string
	// Got is the value, and empty for a missing key.
	Got json.RawMessage
	// Path is like ["parts"][0].
	Path string
}

// Error is the message of 2.x.
func (m *Mismatch) Error() string { return m.Problem + m.at() }

// WithValue is the message of 1.x, which shows the value.
func (m *Mismatch) WithValue() string {
	var got bytes.Buffer
	if json.Compact(&got, m.Got) != nil {
		return m.Error()
	}
	return m.Problem + ", got " + got.String() + m.at()
}

func (m *Mismatch) at() string {
	if m.Path == "" {
		return ""
	}
	return "\n  at " + m.Path
}

// A Union decodes itself, usually by calling [Decode] for the variant that its
// discriminator names.
type Union interface {
	DecodeShape(data json.RawMessage) error
}

// Decode stores data in the value that into points to. Its error is [ErrSyntax] or a
// [*Mismatch].
func Decode(data []byte, into any) error {
	if !json.Valid(data) {
		return ErrSyntax
	}
	return decode(bytes.TrimSpace(data), reflect.ValueOf(into).Elem(), rules{})
}

// rules are what a field's tags say.
type rules struct {
	optional, nullable bool
	prefix, name, item string
	enum               []string
}

// A keyedField is a field of a struct that a key decodes into.
type keyedField struct {
	rules
	key   string
	index []int
}

// knownFields holds the result of fieldsOf by type, as reading tags costs more than decoding.
var knownFields sync.Map

func fieldsOf(structure reflect.Type) []keyedField {
	known, _ := knownFields.Load(structure)
	fields, ok := known.([]keyedField)
	if ok {
		return fields
	}
	for _, field := range reflect.VisibleFields(structure) {
		if key, r := rulesOf(field); key != "" && key != "-" {
			fields = append(fields, keyedField{r, key, field.Index})
		}
	}
	knownFields.Store(structure, fields)
	return fields
}

func rulesOf(field reflect.StructField) (key string, r rules) {
	key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	r.optional = strings.Contains(options, "omit")
	r.nullable = r.optional
	for rule := range strings.SplitSeq(field.Tag.Get("shape"), ",") {
		switch name, value, _ := strings.Cut(rule, "="); name {
		case "notnull":
			r.nullable = false
		case "prefix":
			r.prefix = value
		case "enum":
			r.enum = strings.Split(value, "|")
		case "as":
			r.name = value
		case "of":
			r.item = value
		}
	}
	return key, r
}

func (r rules) mismatch(kind string, got json.RawMessage) error {
	expected := cmp.Or(r.name, kind)
	if r.nullable {
		expected += " | null"
	}
	return &Mismatch{Problem: "Expected " + expected, Got: got}
}

func decode(data json.RawMessage, into reflect.Value, r rules) error {
	if into.Type() == reflect.TypeFor[json.RawMessage]() {
		into.SetBytes(data)
		return nil
	}
	if r.nullable && string(data) == "null" {
		return nil
	}
	if union, ok := reflect.TypeAssert[Union](into.Addr()); ok {
		return union.DecodeShape(data)
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return decode(data, into.Elem(), r)
	case reflect.Struct, reflect.Map:
		return decodeObject(data, into, r)
	case reflect.Slice:
		return decodeArray(data, into, r)
	case reflect.String:
		return decodeString(data, into, r)
	case reflect.Bool:
		return decodeScalar(data, into, r, "boolean")
	default:
		return decodeScalar(data, into, r, "number")
	}
}

func decodeScalar(data json.RawMessage, into reflect.Value, r rules, kind string) error {
	if string(data) == "null" || json.Unmarshal(data, into.Addr().Interface()) != nil {
		return r.mismatch(kind, data)
	}
	return nil
}

func decodeString(data json.RawMessage, into reflect.Value, r rules) error {
	kind := "string"
	if r.enum != nil {
		kind = `"` + strings.Join(r.enum, `" | "`) + `"`
	}
	if err := decodeScalar(data, into, r, kind); err != nil {
		return err
	}
	if r.enum != nil && !slices.Contains(r.enum, into.String()) {
		return rules{name: r.name}.mismatch(kind, data)
	}
	if !strings.HasPrefix(into.String(), r.prefix) {
		return &Mismatch{Problem: fmt.Sprintf("Expected a string starting with %q", r.prefix), Got: data}
	}
	return nil
}

func decodeArray(data json.RawMessage, into reflect.Value, r rules) error {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil || items == nil {
		return r.mismatch("array", data)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(item, into.Index(i), rules{name: r.item}); err != nil {
			return under(strconv.Itoa(i), err)
		}
	}
	return nil
}

func decodeObject(data json.RawMessage, into reflect.Value, r rules) error {
	var object Object
	if json.Unmarshal(data, &object) != nil || object == nil {
		return r.mismatch("object", data)
	}
	if into.Kind() == reflect.Struct {
		return decodeFields(object, into)
	}
	into.Set(reflect.MakeMapWithSize(into.Type(), len(object)))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		value := reflect.New(into.Type().Elem()).Elem()
		if err := decode(object[key], value, rules{}); err != nil {
			return under(strconv.Quote(key), err)
		}
		into.SetMapIndex(reflect.ValueOf(key), value)
	}
	return nil
}

func decodeFields(object Object, into reflect.Value) error {
	for _, f := range fieldsOf(into.Type()) {
		var err error
		if data, present := object[f.key]; present {
			err = decode(data, into.FieldByIndex(f.index), f.rules)
		} else if !f.optional {
			err = &Mismatch{Problem: "Missing key"}
		}
		if err != nil {
			return under(strconv.Quote(f.key), err)
		}
	}
	return nil
}

// under puts a step in front of a mismatch's path.
func under(step string, err error) error {
	if mismatch, ok := errors.AsType[*Mismatch](err); ok {
		mismatch.Path = "[" + step + "]" + mismatch.Path
	}
	return err
}
