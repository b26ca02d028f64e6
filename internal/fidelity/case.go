// Package fidelity shows that the fake behaves as real OpenCode does. It plays
// each [Case] against both executables, writes down what a client and the model
// can see, and compares the two transcripts. A transcript of the real server can
// be kept as a recording, which then stands in for it.
package fidelity

import "strings"

// A Case is one conversation with a server. It asserts nothing: whatever real
// OpenCode does is what the fake must do.
type Case struct {
	// Name begins with the line, as in "v1/turn/plain".
	Name string
	// Setup is nil for the plain offline config. Cases that point to the same
	// Setup share a server, whose sessions are deleted between them.
	Setup *Setup
	// Alone gives the case a server of its own, because it leaves more behind
	// than sessions.
	Alone bool
	// Cold is Alone, with no warm-up turn and no event stream of the player's
	// own. The server starts with the first request, if there is one.
	Cold bool
	// Slow is Alone, for a case that sits out real delays.
	Slow bool
	// Timed names a short deadline inside real OpenCode that the outcome rests on, and
	// that a loaded machine can miss. Such a case is safe only against its recording.
	Timed string
	// Races are the events that real OpenCode itself sends in no fixed order.
	Races []Race
	Play  func(p *Player)
}

// Line is the case's line of OpenCode: 1 or 2.
func (c Case) Line() int {
	if strings.HasPrefix(c.Name, "v1/") {
		return 1
	}
	return 2
}

func (c Case) sharesServer() bool { return !c.Alone && !c.Cold && !c.Slow }

// Setup is what a server finds when it starts. Here, and in the paths and bodies
// of requests, $WORK stands for a scratch folder. $WORK/home is HOME, and
// $WORK/project the working directory.
type Setup struct {
	// Config replaces top-level keys of the offline config.
	Config map[string]any
	// Files maps paths under $WORK to their text, where $MODEL is the model's URL,
	// as it is in Config.
	Files map[string]string
	// Env is laid over the offline environment.
	Env []string
	// Bun says that the fake needs Bun, to load a plugin.
	Bun bool
}

// A Race takes some events out of a stream's order. They are compared as a
// sequence of their own, so only their place among the others goes unchecked.
type Race struct {
	// Name heads their sequence in a transcript.
	Name string
	// Events are patterns, as for [Stream.Until].
	Events []string
	// Why says what races with what.
	Why string
	// AnyOrder is for events that race with each other too.
	AnyOrder bool
	// Optional is for events that may not be sent at all. They are not compared.
	Optional bool
}
