package rig

import (
	"bytes"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// asideAnswer is what the model says in an aside.
const asideAnswer = "Nothing to add."

// A conversation is what the model has been shown in one session.
type conversation struct {
	// shown counts the prompts by their keys, and keys has the key of each message that has an id.
	shown map[string]int
	keys  map[string]string
	// goesOn names the turn that the last answer left open, if it did.
	goesOn string
	// failed says that the last answer failed its turn.
	failed bool
}

// newPrompts compares texts, not places: 1.x may file a prompt before one that was already answered.
func (s *hostServer) newPrompts(request script.Request) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	talk := s.talks[request.Session]
	if talk == nil {
		talk = &conversation{keys: map[string]string{}}
		s.talks[request.Session] = talk
	}
	var prompts []string
	shown := make(map[string]int, len(talk.shown)+1)
	for _, message := range request.Messages {
		if message.Role != script.User {
			continue
		}
		key := talk.keyOf(message)
		if shown[key]++; shown[key] > talk.shown[key] {
			prompts = append(prompts, message.Text)
		}
	}
	// A turn needs a prompt. If it seems to have none, a failed one was taken back and sent again.
	if last := len(request.Messages) - 1; prompts == nil && talk.failed && last >= 0 && request.Messages[last].Role == script.User {
		prompts = []string{request.Messages[last].Text}
	}
	talk.shown, talk.failed = shown, false
	return prompts
}

// keyOf is a prompt's marks, if it has any: OpenCode may reword it from one call to the next.
func (c *conversation) keyOf(message script.Message) string {
	key, known := c.keys[message.ID]
	if known {
		return key
	}
	if key = strings.Join(history.Marked(message.Text), " "); key == "" {
		key = message.Text
	}
	if message.ID != "" {
		c.keys[message.ID] = key
	}
	return key
}

// expectUnmarked tells of a prompt to come that the world has caused and cannot mark, such as a slash command.
func (s *hostServer) expectUnmarked() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unmarked++
}

// isAside reports whether a call is the connector's own business: it has new prompts,
// none of which the world has caused, and it is not the next step of a scenario's turn.
func (s *hostServer) isAside(call *modelCall) bool {
	text := strings.Join(call.prompts, "\n")
	if len(call.prompts) == 0 || call.request.Parent != "" || s.host.world.carriedBy(text) != nil {
		return false
	}
	if history.IsWake(text) && s.host.seat.mayOweWake() {
		return false
	}
	turn := s.journal.turn(call.request.Session)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unmarked > 0 {
		s.unmarked--
		return false
	}
	return turn == "" || s.talks[call.request.Session].goesOn != turn
}

// mayOweWake reports whether the seat has been in focus, and has been mentioned.
func (s *Seat) mayOweWake() bool {
	mentions := func(m history.Message) bool { return m.Kind == history.Mention && !m.Bad }
	inFocus := func(e history.Entry) bool { return bytes.Contains(e.Payload, []byte(`"focus"`)) }
	return slices.ContainsFunc(s.world.History().Messages, mentions) && slices.ContainsFunc(s.Entries(history.Presence), inFocus)
}

// calm lets an aside that follows the last turn run, so that it does not meet the next move by chance.
func (w *World) calm() {
	if w.stirred {
		w.Rest()
	}
}
