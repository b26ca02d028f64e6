package timeline

import (
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// A cast knows who is who in a history.
type cast struct {
	history *history.History
	// seats are those that were started. Any other name on a link is a rival's.
	seats map[string]bool
	// typed are the prompts that the user entered, which do not pass through the connector.
	typed    map[string]bool
	sessions int
}

func castOf(h *history.History) cast {
	c := cast{history: h, seats: map[string]bool{}, typed: map[string]bool{}}
	isTyped := func(message string) bool { return h.Message(message).Kind == history.TypedPrompt }
	for _, e := range h.Entries {
		switch e.Kind {
		case history.SeatStarted:
			c.seats[e.Seat] = true
		case history.Submitted:
			c.typed[e.Prompt] = slices.ContainsFunc(e.Messages, isTyped)
		case history.SessionCreated:
			c.sessions++
		}
	}
	return c
}

func (c cast) isRival(name string) bool { return name != "" && !c.seats[name] }

// route is the lanes between which an entry travels.
func (c cast) route(e history.Entry) (from, to lane) {
	route, known := routes[e.Kind]
	kind := c.history.Message(e.Message).Kind
	switch {
	case !known:
		return world, world
	case c.typed[e.Prompt], kind == history.TypedPrompt:
		return host, host
	case kind == history.BootPrompt:
		return connector, connector
	}
	for i := range route {
		if route[i] == connector && c.isRival(e.Seat) {
			route[i] = peers
		}
	}
	return route[0], route[1]
}

// label is the entry in a few words. It names a seat or a session only where there are several.
func (c cast) label(e history.Entry) string {
	if c.sessions < 2 && e.Kind != history.SessionCreated {
		e.Session = ""
	}
	switch {
	case e.Kind == history.Note:
		return e.Detail
	case e.Kind == history.Sent:
		e.Detail = "(" + describe(c.history.Message(e.Message)) + ")"
	case e.IsFrame():
		e.Subject = frameLabel(e.Payload)
	}
	if c.isRival(e.Seat) || e.Seat != "" && len(c.seats) > 1 {
		return e.Seat + ": " + e.String()
	}
	return e.String()
}

func describe(m history.Message) string {
	if m.Bad {
		return "bad " + string(m.Kind)
	}
	return string(m.Kind)
}

// frameLabel names the events of a frame that open or close a run.
func frameLabel(payload []byte) string {
	frame, _ := history.ParseFrame(payload) // a bad frame shows in full among the details
	words := []string{"frame"}
	for _, event := range frame.Events {
		if strings.HasPrefix(event.Type, "RUN_") {
			words = append(words, event.Type)
		}
	}
	return strings.Join(words, " ")
}
