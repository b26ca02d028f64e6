package cases

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/seatcheck/seatcheck/internal/fidelity"
)

// A v2Session is a session on 2.x.
type v2Session struct {
	*player
	id string
}

// v2Open makes a session. Its title spares it the model call that would name it.
func v2Open(p *player) v2Session { return v2Create(p, `{"title":"t"}`) }

func v2Create(p *player, body string) v2Session {
	return v2Session{p, p.Post("/api/session", body).Text("data.id")}
}

// v2With makes a session in which those prompts were answered, off the record. The
// prompt "one" has the id msg_one.
func v2With(p *player, prompts ...string) (s v2Session) {
	p.Unrecorded(func() {
		s = v2Open(p)
		for _, text := range prompts {
			s.ask(text, `"id":"msg_`+text+`"`)
		}
	})
	return s
}

// path is a route of the session. One that starts with X is among the experimental ones.
func (s v2Session) path(route string) string {
	if rest, experimental := strings.CutPrefix(route, "X"); experimental {
		return "/api/experimental/session/" + s.id + rest
	}
	return "/api/session/" + s.id + route
}

func (s v2Session) get(route string) fidelity.Answer { return s.Get(s.path(route)) }

func (s v2Session) post(route, body string) fidelity.Answer { return s.Post(s.path(route), body) }

func (s v2Session) put(route, body string) { s.Do(http.MethodPut, s.path(route), body) }

func (s v2Session) patch(route, body string) { s.Do(http.MethodPatch, s.path(route), body) }

func (s v2Session) remove(route string) { s.Do(http.MethodDelete, s.path(route), "") }

// refuse posts each of the bodies.
func (s v2Session) refuse(route string, bodies ...string) {
	for _, body := range bodies {
		s.post(route, body)
	}
}

func (s v2Session) transcript() { s.get("/message?order=asc") }

// send submits a prompt, with any further members of its body.
func (s v2Session) send(text string, members ...string) {
	quoted, _ := json.Marshal(text) // A string always encodes.
	s.post("/prompt", "{"+strings.Join(append(members, `"text":`+string(quoted)), ",")+"}")
}

// until waits for the session's next event of that type.
func (s v2Session) until(pattern string) fidelity.Event {
	return s.Until(pattern + " data.sessionID=" + s.id)
}

// settle waits for the end of the session's execution.
func (s v2Session) settle() {
	if s.until("session.execution.*").Type() == "session.execution.started" {
		s.settle()
	}
}

// ask sends a prompt and waits for the end of its execution.
func (s v2Session) ask(text string, members ...string) {
	s.send(text, members...)
	s.settle()
}

// hold sends a prompt and returns once its model call waits, before those steps.
func (s v2Session) hold(text string, steps ...step) *held {
	if steps == nil {
		steps = []step{say("held")}
	}
	reply := s.Hold(steps...)
	s.send(text)
	reply.Called()
	return reply
}

// stall sends a prompt and returns once its answer has begun. It never goes on.
func (s v2Session) stall(text string) {
	s.Reply(say("half"), untilAborted)
	s.send(text)
	s.until("session.text.delta")
}

// v2Usage is the race in every 2.x step.
var v2Usage = race{
	Name:   "usage",
	Events: []string{"session.usage.updated"},
	Why:    "a session's usage is summed by a subscriber of its own, beside the turn's next step",
}

// v2Exit is the race in every 2.x command.
var v2Exit = race{
	Name:   "exit",
	Events: []string{"shell.exited"},
	Why:    "a command's result is handed to its caller before its exit is announced",
}

// v2Deltas are the races in a step that streams a text beside something else.
var v2Deltas = []race{
	{Name: "text", Events: []string{"session.text.delta"}, Why: "a timer sends what text has gathered for 100 ms"},
	{Name: "reasoning", Events: []string{"session.reasoning.delta"}, Why: "a timer sends what reasoning has gathered for 100 ms"},
}

// v2Catalog is the race of any case in which a location loads.
var v2Catalog = race{
	Name: "catalog",
	Events: []string{
		"integration.updated", "provider.updated", "model.updated", "agent.updated", "command.updated",
		"skill.updated", "websearch.updated", "reference.updated", "plugin.updated", "project.updated",
	},
	Optional: true,
	Why:      "a location's catalogs are rebuilt in the background, an unknown number of times",
}
