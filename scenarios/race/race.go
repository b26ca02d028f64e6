// Package race holds the world's moves as data. A race is a list of them that a
// person can read, edit and paste into a bug report, and that a [Player] plays.
package race

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// Race is one order of events.
type Race struct {
	// About says what the race shows.
	About string `json:"about,omitempty"`
	// Line is the OpenCode line that it is played on, or 0 for both.
	Line int     `json:"line,omitempty"`
	Seat []Trait `json:"seat,omitempty"`
	// Needs are rules that a connector must claim to be held to it, beyond those that its moves imply.
	Needs []suite.Rule `json:"needs,omitempty"`
	Moves []Move       `json:"moves,omitempty"`

	// Places holds "file:line" for each move of a race that was read from a file.
	Places []string `json:"places,omitempty"`
}

// A Trait is a way in which the seat differs from a plain one before the first move.
type Trait string

// The traits.
const (
	BootPrompt Trait = "boot-prompt"
	Channels   Trait = "channels"
	Focus      Trait = "focus"
	Manager    Trait = "manager"
	NotStarted Trait = "not-started"
)

// Traits lists every trait.
func Traits() []Trait { return []Trait{BootPrompt, Channels, Focus, Manager, NotStarted} }

// Has reports whether the race's seat has the trait.
func (r Race) Has(trait Trait) bool { return slices.Contains(r.Seat, trait) }

// Duration is how much time its moves let go by.
func (r Race) Duration() (total time.Duration) {
	for _, m := range r.Moves {
		total += m.Duration()
	}
	return total
}

// A Move is one thing that the world does: a verb, what it acts on, and options.
type Move struct {
	Verb Verb   `json:"verb"`
	What string `json:"what,omitempty"`

	// As is the form of a message that is sent, or the verdict on work that is released.
	As string `json:"as,omitempty"`
	// Text and From replace the stock text and sender of a message.
	Text string `json:"text,omitempty"`
	From string `json:"from,omitempty"`
	// Turn picks among the turns that wait for the model, from 1. Zero is the oldest too.
	Turn int `json:"turn,omitempty"`
	// On and Times limit a fault to one operation, hook or event, and to so many strikes.
	On    string `json:"on,omitempty"`
	Times int    `json:"times,omitempty"`
}

// Passing is the move that lets so much time go by.
func Passing(d time.Duration) Move { return Move{Verb: Pass, What: fmt.Sprintf("%gs", d.Seconds())} }

// Duration is how much time the move lets go by.
func (m Move) Duration() time.Duration {
	if m.Verb != Pass {
		return 0
	}
	d, _ := time.ParseDuration(m.What) // reading a file has checked it
	return d
}

// String is the move on one line, in the words of a race file.
func (m Move) String() string { return strings.Join(m.lines(), ", ") }

// usesFake reports whether the race steers the host in a way that real OpenCode does not allow.
func (r Race) usesFake() bool { return slices.ContainsFunc(r.Moves, Move.steersFake) }

// steersEarly reports whether the race sets a gate or a fault before the seat's
// host exists. Only in one process can that be done before the host's first request.
func (r Race) steersEarly() bool {
	first := slices.IndexFunc(r.Moves, func(m Move) bool { return m.Verb == Start || m.steersFake() })
	return r.Has(NotStarted) && first >= 0 && r.Moves[first].Verb != Start
}

func (m Move) steersFake() bool {
	return slices.Contains([]Verb{Hold, Release, ReplayEnd, Fault}, m.Verb)
}
