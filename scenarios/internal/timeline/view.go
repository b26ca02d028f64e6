package timeline

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// A view is a page, worked out as far as its template needs.
type view struct {
	Page
	Length time.Duration
	// Broken are the steps that broke something.
	Broken []step
	Paths  []*path
	Steps  []step
}

// A step is a row of the page's diagram.
type step struct {
	row
	// Left is the leftmost lane that the row touches, and Width the lanes that it crosses.
	Left, Width lane
	// Shape is right, left, point or band.
	Shape string
	// Before and After are CSS classes for the state of the lanes around the row.
	Before, After string
	// Concerned are the messages that the row is about.
	Concerned []string
	Hue       int
	Fields    []field
	Body      string
}

type field struct{ Name, Value string }

// A path is one message's way through the history.
type path struct {
	history.Message
	Sort  string
	Hue   int
	Stops []stop
	Fate  string
}

// A stop is a step on a path, at a position from 0 to 100.
type stop struct {
	step
	Position float64
}

// pathKinds are the entries that a path shows.
var pathKinds = []history.Kind{
	history.Sent, history.Delivered, history.Renewed, history.Carried,
	history.Acked, history.Naked, history.Terminated, history.Reported,
}

func viewOf(page Page) view {
	h := page.History
	v := view{Page: page}
	paths := map[string]*path{}
	for i, m := range h.Messages {
		paths[m.Name] = &path{Message: m, Sort: describe(m), Hue: hues[i%len(hues)], Fate: "not sent"}
		v.Paths = append(v.Paths, paths[m.Name])
	}
	state := laneState{cast: castOf(h), turns: map[string]bool{}}
	laid := rows(h, page.Violations)
	for i, r := range laid {
		s := stepOf(h, r)
		s.Before = state.classes()
		state.apply(r.Entry)
		s.After = state.classes()
		for _, name := range slices.Backward(s.Concerned) {
			if p := paths[name]; p != nil {
				s.Hue = p.Hue
				p.visit(stop{s, 100 * float64(i) / float64(len(laid))})
			}
		}
		if s.Broken != nil {
			v.Broken = append(v.Broken, s)
		}
		v.Steps, v.Length = append(v.Steps, s), r.At
	}
	return v
}

func (p *path) visit(s stop) {
	if slices.Contains(pathKinds, s.Kind) {
		p.Stops = append(p.Stops, s)
		p.Fate = strings.TrimSpace(string(s.Kind) + " " + s.Detail)
	}
}

// First and Last are the positions between which the path runs.
func (p *path) First() float64 { return p.Stops[0].Position }
func (p *path) Last() float64  { return p.Stops[len(p.Stops)-1].Position }

// hues tell messages apart. They keep clear of the red, amber and green that have a meaning.
var hues = []int{255, 320, 200, 290, 115, 230}

func stepOf(h *history.History, r row) step {
	s := step{row: r, Left: min(r.From, r.To), Width: max(r.From-r.To, r.To-r.From), Fields: fields(r), Body: r.Text}
	switch {
	case r.From == world:
		s.Shape = "band"
	case r.From == r.To:
		s.Shape = "point"
	case r.From < r.To:
		s.Shape = "right"
	default:
		s.Shape = "left"
	}
	s.Concerned = r.Messages
	if r.Message != "" {
		s.Concerned = []string{r.Message}
	}
	if r.Kind == history.Sent {
		m := h.Message(r.Message)
		s.Body = m.Text
		s.Fields = append(s.Fields, filled(field{"id", m.ID}, field{"from", m.From}, field{"to", m.To})...)
	}
	if len(r.Payload) > 0 {
		s.Body = indented(r.Payload)
	}
	return s
}

func fields(r row) []field {
	return filled(
		field{"time", r.At.String()},
		field{"seat", r.Seat},
		field{"message", r.Message},
		field{"stream sequence", count(int(r.Sequence))},
		field{"delivery", count(r.Delivery)},
		field{"later renewals", count(r.Repeats)},
		field{"session", r.Session},
		field{"prompt", r.Prompt},
		field{"turn", r.Turn},
		field{"carries", strings.Join(r.Messages, ", ")},
		field{"outcome", string(r.Outcome)},
		field{"detail", r.Detail},
		field{"subject", r.Subject},
	)
}

func filled(all ...field) []field {
	return slices.DeleteFunc(all, func(f field) bool { return f.Value == "" })
}

func count(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// indented lays JSON out. What a connector published need not be JSON.
func indented(payload []byte) string {
	var out bytes.Buffer
	if json.Indent(&out, payload, "", "  ") != nil {
		return string(payload)
	}
	return out.String()
}

// laneState is what lasts from one row to the next: open turns, a cut link, a seat that is down.
type laneState struct {
	cast     cast
	turns    map[string]bool
	cut      bool
	seatDown bool
}

func (s *laneState) apply(e history.Entry) {
	if s.cast.isRival(e.Seat) {
		return
	}
	switch e.Kind {
	case history.TurnStarted:
		s.turns[e.Turn] = true
	case history.TurnEnded:
		delete(s.turns, e.Turn)
	case history.LinkCut, history.BrokerDown:
		s.cut = true
	case history.LinkMended, history.BrokerUp:
		s.cut = false
	case history.SeatCrashed, history.SeatExited:
		s.seatDown = true
		clear(s.turns)
	case history.SeatStarted:
		s.seatDown = false
	}
}

func (s *laneState) classes() string {
	var classes []string
	if len(s.turns) > 0 {
		classes = append(classes, "busy")
	}
	if s.cut {
		classes = append(classes, "cut")
	}
	if s.seatDown {
		classes = append(classes, "down")
	}
	return strings.Join(classes, " ")
}
