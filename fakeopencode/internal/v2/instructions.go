package v2

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

const (
	maxEntryBytes  = 256 << 10
	entryPrefix    = "api/"
	environmentKey = "core/environment"
)

var entryKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`) })

// instructions are the texts that a session adds to the system prompt. Those present at
// its first step stay there; a later change reaches the model as a message.
type instructions struct {
	// entries are what clients have set.
	entries shape.Object
	// told is the text of each source as the model last heard it, and nil before that.
	told   map[string]string
	system []string
}

type entry struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

func (i instructions) list() []entry {
	return api.List(slices.Sorted(maps.Keys(i.entries)), func(key string) entry { return entry{key, i.entries[key]} })
}

func (i instructions) hashes() map[string]string {
	hashes := map[string]string{}
	for key, text := range i.told {
		sum := sha256.Sum256([]byte(key + text))
		hashes[key] = hex.EncodeToString(sum[:])
	}
	return hashes
}

// sources returns the text of every source of instructions now. Of OpenCode's own, the
// fake words only the environment.
func sources(s *engine.Session) map[string]string {
	texts := map[string]string{"core/codemode": "", "core/date": "", "core/skill-guidance": "", environmentKey: "Working directory: " + s.Directory}
	for key, value := range stateOf(s).instructions.entries {
		var text string
		if value[0] != '"' || json.Unmarshal(value, &text) != nil {
			text = indented(value)
		}
		texts[entryPrefix+key] = fmt.Sprintf("<context key=%q>\n%s\n</context>", key, text)
	}
	return texts
}

type instructionsUpdate struct {
	Delta map[string]string `json:"delta"`
	Text  string            `json:"text,omitempty"`
}

// instruct brings the model up to date before a step.
func (d *Dialect) instruct(s *engine.Session) {
	const kind = "session.instructions.updated"
	state := &stateOf(s).instructions
	before, now := state.told, sources(s)
	if maps.Equal(before, now) {
		return
	}
	state.told = now
	if before == nil {
		state.system = slices.DeleteFunc(api.List(slices.Sorted(maps.Keys(now)), func(key string) string { return now[key] }), func(text string) bool { return text == "" })
		event := d.envelope(s, inside, kind, joined(about{s.ID}, instructionsUpdate{Delta: state.hashes()}))
		event.Metadata = json.RawMessage(`{"instructions":{"initial":true}}`)
		d.Publish(s, event.event())
		return
	}
	update := changes(before, *state)
	keys := slices.Sorted(maps.Keys(update.Delta))
	m := d.record(s, d.tell(s, inside, kind, update), "system", syntheticPayload{
		Text: update.Text, Description: "Instructions updated: " + strings.Join(keys, ", "),
		Metadata: shape.Object{"notice": api.JSON("instructions"), "instructionSources": api.JSON(keys)},
	})
	m.Text = "<system-update>\n" + strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(update.Text) + "\n</system-update>"
}

func changes(before map[string]string, now instructions) instructionsUpdate {
	update, hashes, either := instructionsUpdate{Delta: map[string]string{}}, now.hashes(), maps.Clone(before)
	maps.Copy(either, now.told)
	var notes []string
	for _, key := range slices.Sorted(maps.Keys(either)) {
		old, had := before[key]
		text, has := now.told[key]
		name, isEntry := strings.CutPrefix(key, entryPrefix)
		switch {
		case had && has && old == text:
			continue
		case !has:
			hashes[key], text = "removed", fmt.Sprintf("The context under %q no longer applies. Disregard it.", name)
		case had && isEntry:
			text = fmt.Sprintf("The context under %q changed and supersedes the previous value:\n%s", name, text)
		}
		update.Delta[key], notes = hashes[key], append(notes, text)
	}
	update.Text = strings.Join(notes, "\n\n")
	return update
}

func (d *Dialect) listEntries(_ *api.Call, s *engine.Session) (any, error) {
	return data{Data: stateOf(s).instructions.list()}, nil
}

func keyOf(call *api.Call) (string, error) {
	if key := call.Vars["key"]; entryKey().MatchString(key) {
		return key, nil
	}
	return "", invalid("Params", fmt.Sprintf("Expected a string matching the RegExp %s\n  at [\"key\"]", entryKey()))
}

type entryBody struct {
	Value json.RawMessage `json:"value"`
}

func (d *Dialect) putEntry(call *api.Call, s *engine.Session, sent entryBody) (any, error) {
	key, err := keyOf(call)
	if err != nil {
		return nil, err
	}
	if size := len(plainJSON(sent.Value)); size > maxEntryBytes {
		message := fmt.Sprintf("Instruction entry value is %d bytes; the limit is %d bytes", size, maxEntryBytes)
		return nil, api.Tagged(http.StatusRequestEntityTooLarge, "InstructionEntryValueTooLargeError", message, "actualBytes", size, "maxBytes", maxEntryBytes)
	}
	state := &stateOf(s).instructions
	state.entries = overlay(state.entries, shape.Object{key: sent.Value})
	return nil, nil
}

func (d *Dialect) removeEntry(call *api.Call, s *engine.Session) (any, error) {
	key, err := keyOf(call)
	delete(stateOf(s).instructions.entries, key)
	return nil, err
}
