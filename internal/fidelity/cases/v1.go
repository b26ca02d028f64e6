package cases

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/internal/fidelity"
)

// A v1Session is a session on 1.x.
type v1Session struct {
	*player
	id   string
	path string
}

// v1Open makes a session. Its title spares it the model call that would name it.
func v1Open(p *player) v1Session { return v1Create(p, `{"title":"t"}`) }

func v1Create(p *player, body string) v1Session { return v1At(p, p.Post("/session", body).Text("id")) }

func v1At(p *player, id string) v1Session {
	return v1Session{player: p, id: id, path: "/session/" + id}
}

// v1With makes a session in which those prompts were answered, off the record.
func v1With(p *player, prompts ...string) (s v1Session) {
	p.Unrecorded(func() {
		s = v1Open(p)
		for _, text := range prompts {
			s.ask(v1Prompt(text))
		}
	})
	return s
}

// v1Prompt is a prompt's body, with any further members.
func v1Prompt(text string, members ...string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	parts := fmt.Sprintf(`"parts":[{"type":"text","text":%s}]`, quoted)
	return "{" + strings.Join(append([]string{parts}, members...), ",") + "}"
}

func (s v1Session) get(route string) fidelity.Answer { return s.Get(s.path + route) }

func (s v1Session) post(route, body string) fidelity.Answer { return s.Post(s.path+route, body) }

func (s v1Session) patch(route, body string) { s.Do(http.MethodPatch, s.path+route, body) }

func (s v1Session) remove(route string) { s.Do(http.MethodDelete, s.path+route, "") }

func (s v1Session) send(body string) { s.post("/prompt_async", body) }

// ask sends a prompt and waits for all that its turn brings.
func (s v1Session) ask(body string) {
	s.post("/message", body)
	s.settle()
}

// own narrows an event's pattern to this session.
func (s v1Session) own(pattern string) string { return pattern + " properties.sessionID=" + s.id }

// v1Summarised is the last event of the summary that follows each finished step.
const v1Summarised = "message.updated properties.info.summary.diffs=*"

// settle waits for the session's next idle, and for the summary that may trail it.
func (s v1Session) settle() {
	s.Until(s.own("session.idle"))
	s.summarised(s.Stream)
}

// settleTwice is for a turn that failed or was aborted, which ends twice.
func (s v1Session) settleTwice() {
	s.Until(s.own("session.idle"))
	s.settle()
}

func (s v1Session) summarised(stream *fidelity.Stream) {
	stream.Await("the summary of the last step", func(read []fidelity.Event) bool {
		for _, event := range slices.Backward(read) {
			if event.Matches(s.own(v1Summarised)) {
				return true
			}
			if event.Matches(s.own("message.part.updated properties.part.type=step-finish")) {
				return false
			}
		}
		return true
	})
}

// v1Summaries is the race in every 1.x turn.
var v1Summaries = race{
	Name:   "summary",
	Events: []string{"session.updated properties.info.summary=*", "session.diff", v1Summarised},
	Why:    "a turn's summary is written by a background task, which runs beside the turn's next step",
}

// v1Catalog is the race of any case that comes soon after a directory's first turn.
var v1Catalog = race{
	Name:     "catalog",
	Events:   []string{"plugin.added", "catalog.updated", "reference.updated", "integration.updated"},
	Optional: true,
	Why:      "built-in plugins load in the background, for an unknown time after a directory's first turn",
}

// v1Progress is the race in a tool call that does not wait for the user.
var v1Progress = race{
	Name:     "progress",
	Events:   []string{"message.part.updated properties.part.state.status=running"},
	Optional: true,
	Why:      "a tool starts before its call is stored, so its first reports of progress and that event may merge",
}

// racing adds races to a case.
func racing(c one, races ...race) one {
	c.Races = append(c.Races, races...)
	return c
}

// hold sends a prompt and returns once its model call waits, before those steps.
func (s v1Session) hold(text string, steps ...step) *held {
	if steps == nil {
		steps = []step{say("held")}
	}
	reply := s.Hold(steps...)
	s.send(v1Prompt(text))
	reply.Called()
	s.Until(s.own(v1Summarised))
	return reply
}

func (s v1Session) sendStored(text string) {
	s.send(v1Prompt(text))
	s.stored(text)
}

// stored waits until a prompt of one word is in the session.
func (s v1Session) stored(word string) {
	s.Until(s.own("message.part.updated properties.part.text=" + word))
	s.Until(s.own("session.updated"))
}
