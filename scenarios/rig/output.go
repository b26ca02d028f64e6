package rig

import (
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// outputLimit bounds what is kept of each end of a stream, so that a seat that floods it costs no memory.
const outputLimit = 64 << 10

// output keeps the start and the end of what a process prints.
type output struct {
	mu         sync.Mutex
	head, tail []byte
	skipped    bool
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	room := min(outputLimit-len(o.head), len(p))
	o.head = append(o.head, p[:room]...)
	if o.tail = append(o.tail, p[room:]...); len(o.tail) > outputLimit {
		o.tail, o.skipped = o.tail[len(o.tail)-outputLimit:], true
	}
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.skipped {
		return string(o.head) + "\n[…]\n" + string(o.tail)
	}
	return string(o.head) + string(o.tail)
}

// The history holds neither a seat's output nor a command's environment, only the planted secrets found there.

// watchedOutput passes on what a seat prints to one stream, and reads it line by line.
type watchedOutput struct {
	kept   *output
	server *hostServer
	stdout bool

	mu sync.Mutex
	// line is the start of the line that has not ended yet.
	line string
}

func (o *watchedOutput) Write(p []byte) (int, error) {
	const longestLine = 4 << 10
	seat := o.server.host.seat
	_, _ = io.MultiWriter(o.kept, &seat.log).Write(p) // neither fails
	for _, secret := range history.Secrets(string(p)) {
		seat.world.Record(history.Entry{Kind: history.Exposed, Seat: seat.Name, Detail: history.InOutput, Text: secret})
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	text := o.line + string(p)
	if url, _ := o.server.place(); url == "" && (strings.Contains(text, serveMark) || o.stdout && strings.Contains(text, `"port"`)) {
		for line := range strings.Lines(text) {
			o.readServeLine(line)
		}
	}
	o.line = text[max(strings.LastIndexByte(text, '\n')+1, len(text)-longestLine):]
	return len(p), nil
}

func (o *watchedOutput) readServeLine(line string) {
	_, rest, _ := strings.Cut(line, serveMark)
	url, session, readable := parseServeLine(rest)
	notes := o.server.host.seat.Link.tap.notes
	switch {
	case readable && o.stdout:
		o.server.setPlace(url, session)
	case readable:
		notes.misfit("It printed its %s line on stderr, and the launch contract asks for stdout.", serveMark)
	case o.stdout && strings.HasSuffix(line, "\n") && (strings.HasPrefix(line, serveMark) || strings.Contains(line, `"port"`) && strings.Contains(line, `"session"`)):
		notes.misfit(`It printed %s, and the launch contract asks for %s {"port":<number>,"session":"<id>"}.`, strings.TrimSpace(line), serveMark)
	}
}

func (j *journal) watchShell(session string, env map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		for _, secret := range history.Secrets(env[name]) {
			j.record(session, history.Entry{Kind: history.Exposed, Detail: history.InShell, Text: name + "=" + secret})
		}
	}
}

// said records the model's own words, which are the only ones that a frame may hold.
func (j *journal) said(session string, steps []script.Step) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, step := range steps {
		if step.Text != "" {
			j.record(session, history.Entry{Kind: history.Said, Text: step.Text})
		}
	}
}
