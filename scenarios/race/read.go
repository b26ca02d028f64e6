package race

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/seatcheck/seatcheck/internal/yamlfile"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// version is that of the file format.
const version = 1

// The limits of a race. Even virtual time costs something, for a seat's heartbeats go on in it.
const (
	maxMoves = 1000
	maxTime  = 6 * time.Hour
)

type document struct {
	Version int      `yaml:"version"`
	About   string   `yaml:"about"`
	Line    int      `yaml:"line"`
	Seat    []string `yaml:"seat"`
	Needs   []string `yaml:"needs"`
	Moves   *[]any   `yaml:"moves"`
}

// Read reads a race file.
func Read(path string) (Race, error) {
	file, err := yamlfile.Read(path)
	if err != nil {
		return Race{}, err
	}
	return decode(file)
}

// Parse reads the content of a race file, which errors call name.
func Parse(name string, data []byte) (Race, error) {
	file, err := yamlfile.Parse(name, data)
	if err != nil {
		return Race{}, err
	}
	return decode(file)
}

func decode(file *yamlfile.File) (Race, error) {
	var doc document
	file.KeepText(func(keys []string) bool {
		return slices.Contains([]string{"about", "text", "from"}, strings.ToLower(keys[len(keys)-1]))
	})
	err := file.Decode(&doc, yaml.UseOrderedMap())
	switch {
	case doc.Version != version && doc.Version != 0: // a later version's keys are not the cause
		return Race{}, file.Errorf("$.version", "this is version %d of the race file, and seatcheck reads version %d", doc.Version, version)
	case err != nil:
		return Race{}, err
	case doc.Version == 0:
		return Race{}, file.Errorf("$.version", "a race file starts with \"version: %d\"", version)
	case doc.Line < 0 || doc.Line > 2:
		return Race{}, file.Errorf("$.line", "the lines are 1 and 2; without the key, the race is played on both")
	case doc.Moves == nil:
		return Race{}, file.Errorf("$.moves", "a race file needs a list of moves")
	case len(*doc.Moves) > maxMoves:
		return Race{}, file.Errorf("$.moves", "there are %d moves, and a race has at most %d", len(*doc.Moves), maxMoves)
	}
	r := Race{About: strings.TrimSpace(doc.About), Line: doc.Line}
	if err := r.addTraits(file, doc.Seat); err != nil {
		return Race{}, err
	}
	for i, word := range doc.Needs {
		r.Needs = append(r.Needs, suite.Rule(strings.ToLower(word)))
		if err := suite.CheckRules(r.Needs[i]); err != nil {
			return Race{}, file.Errorf(fmt.Sprintf("$.needs[%d]", i), "%w", err)
		}
	}
	if err := r.addMoves(file, *doc.Moves); err != nil {
		return Race{}, err
	}
	return r, nil
}

func (r *Race) addTraits(file *yamlfile.File, words []string) error {
	for i, word := range words {
		trait := Trait(strings.ToLower(word))
		if !slices.Contains(Traits(), trait) {
			return file.Errorf(fmt.Sprintf("$.seat[%d]", i), "a seat cannot be %q; the traits are %s", word, listed(Traits()))
		}
		r.Seat = append(r.Seat, trait)
	}
	if r.Has(Focus) && r.Has(NotStarted) {
		return file.Errorf("$.seat", "a seat that is not started cannot be in focus; use the move \"call: focus\"")
	}
	return nil
}

func (r *Race) addMoves(file *yamlfile.File, items []any) error {
	var passed time.Duration
	for i, item := range items {
		path := fmt.Sprintf("$.moves[%d]", i)
		move, err := moveOf(item)
		if err != nil {
			return file.Errorf(path, "%w", err)
		}
		if move.Duration() > maxTime-passed {
			return file.Errorf(path, "a race lets at most %g hours pass", maxTime.Hours())
		}
		passed += move.Duration()
		r.Moves = append(r.Moves, move)
		r.Places = append(r.Places, fmt.Sprintf("%s:%d", file.Name, file.Line(path)))
	}
	return nil
}

// moveOf reads a verb alone, or keys of which one is a verb and the others are its options.
func moveOf(item any) (Move, error) {
	keys, isMapping := item.(yaml.MapSlice)
	if word, isWord := item.(string); isWord {
		keys = yaml.MapSlice{{Key: word}}
	} else if !isMapping || len(keys) == 0 {
		return Move{}, errors.New(`expected a move here, such as "cut" or "send: dm"`)
	}
	at := slices.IndexFunc(keys, func(key yaml.MapItem) bool { return verbs[Verb(nameOf(key))] != nil })
	if at < 0 {
		return Move{}, fmt.Errorf("unknown move %q; the moves are %s", keys[0].Key, listed(slices.Sorted(maps.Keys(verbs))))
	}
	what, err := valueOf(keys[at])
	if err != nil {
		return Move{}, err
	}
	m := Move{Verb: Verb(nameOf(keys[at])), What: strings.ToLower(what)}
	for _, key := range slices.Delete(slices.Clone(keys), at, at+1) {
		if err := m.setOption(key); err != nil {
			return Move{}, err
		}
	}
	return m, m.validate()
}

func nameOf(key yaml.MapItem) string { return strings.ToLower(fmt.Sprint(key.Key)) }

func valueOf(key yaml.MapItem) (string, error) {
	switch key.Value.(type) {
	case nil:
		return "", nil
	case []any, yaml.MapSlice:
		return "", fmt.Errorf("%s takes a single value", nameOf(key))
	}
	return fmt.Sprint(key.Value), nil
}

func (m *Move) setOption(key yaml.MapItem) error {
	name, options := nameOf(key), verbs[m.Verb].options
	switch {
	case verbs[Verb(name)] != nil:
		return fmt.Errorf("%s and %s are two moves; start each with a dash", m.Verb, name)
	case options == nil:
		return fmt.Errorf("%s has no options, so it cannot have %q", m.Verb, name)
	case !slices.Contains(options, name):
		return fmt.Errorf("%s has no option %q; it has %s", m.Verb, name, listed(options))
	}
	value, err := valueOf(key)
	if err != nil {
		return err
	}
	switch name {
	case "as":
		m.As = strings.ToLower(value)
	case "text":
		m.Text = value
	case "from":
		m.From = value
	case "on":
		m.On = value
	case "turn":
		m.Turn, err = countOf(name, value)
	case "times":
		m.Times, err = countOf(name, value)
	}
	return err
}

func countOf(name, value string) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s is %q, but must be a whole number from 1", name, value)
	}
	return n, nil
}

func (m Move) validate() error {
	v := verbs[m.Verb]
	if marks := history.Marked(m.Text + m.From); marks != nil {
		return fmt.Errorf("%s is how seatcheck marks a message, so no text may hold it", history.Mark(marks[0]))
	}
	if m.Verb == Pass {
		if m.Duration() <= 0 {
			return fmt.Errorf("pass takes a time with its unit, such as 30s or 2m, not %q", m.What)
		}
		return nil
	}
	if err := oneOf(string(m.Verb), m.What, v.words); err != nil || v.validate == nil {
		return err
	}
	return v.validate(m)
}

func oneOf(what, word string, words []string) error {
	switch {
	case slices.Contains(words, word), words == nil && word == "":
		return nil
	case words == nil:
		return fmt.Errorf("%s takes no value, but has %q", what, word)
	case word == "":
		return fmt.Errorf("%s needs one of %s", what, listed(words))
	}
	return fmt.Errorf("%s cannot be %q; it is one of %s", what, word, listed(words))
}
