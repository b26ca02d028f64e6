package race

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// Marshal writes the race as a file that [Parse] reads back.
func (r Race) Marshal() []byte {
	var file bytes.Buffer
	fmt.Fprintf(&file, "version: %d\n", version)
	if r.About != "" {
		fmt.Fprintf(&file, "about: %s\n", quoted(r.About))
	}
	if r.Line != 0 {
		fmt.Fprintf(&file, "line: %d\n", r.Line)
	}
	if len(r.Seat) > 0 {
		fmt.Fprintf(&file, "seat: [%s]\n", listed(r.Seat))
	}
	if len(r.Needs) > 0 {
		fmt.Fprintf(&file, "needs: [%s]\n", listed(r.Needs))
	}
	file.WriteString("moves:")
	if len(r.Moves) == 0 {
		file.WriteString(" []")
	}
	for _, m := range r.Moves {
		file.WriteString("\n  - " + strings.Join(m.lines(), "\n    "))
	}
	file.WriteString("\n")
	return file.Bytes()
}

// lines are the move's verb and then its options, each as a line of YAML.
func (m Move) lines() []string {
	var options []string
	add := func(name, value string, set bool) {
		if set {
			options = append(options, name+": "+value)
		}
	}
	add("as", m.As, m.As != "")
	add("text", quoted(m.Text), m.Text != "")
	add("from", quoted(m.From), m.From != "")
	add("turn", strconv.Itoa(m.Turn), m.Turn != 0)
	add("on", quoted(m.On), m.On != "")
	add("times", strconv.Itoa(m.Times), m.Times != 0)
	if m.What == "" && options == nil {
		return []string{string(m.Verb)}
	}
	return append([]string{strings.TrimSpace(string(m.Verb) + ": " + m.What)}, options...)
}

// quoted relies on YAML's double quotes having every escape that Go's have.
func quoted(text string) string { return strconv.Quote(text) }

func listed[Word ~string](words []Word) string { return strings.Join(plain(words), ", ") }

func plain[Word ~string](words []Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return texts
}
