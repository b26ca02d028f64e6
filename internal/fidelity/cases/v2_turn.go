package cases

import (
	"fmt"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// v2Turn is a case in which the model gives those replies to one prompt.
func v2Turn(name string, replies ...[]step) one {
	return one{Name: "v2/" + name, Play: func(p *player) {
		s := v2Open(p)
		for _, reply := range replies {
			p.Reply(reply...)
		}
		s.ask("hi")
		s.transcript()
		s.get("")
	}}
}

var v2Cut = []step{say("cut"), {Length: true}}

var v2TurnCases = []one{
	v2Turn("turn/plain", []step{say("Hello"), say(" world")}),
	v2Turn("turn/empty", []step{}),
	racing(v2Turn("turn/reasoning", []step{{Reasoning: "think"}, say("answer")}), v2Deltas...),
	v2Turn("turn/reasoning-alone", []step{{Reasoning: "think"}}),
	racing(v2Turn("turn/reasoning-twice", []step{{Reasoning: "one"}, say("a"), {Reasoning: "two"}, say("b")}), v2Deltas...),
	v2Turn("fail/length", v2Cut),
	v2Turn("fail/length-thrice", v2Cut, v2Cut, v2Cut),
	v2Turn("fail/500-once", []step{fail(500)}),
	v2Turn("fail/length-at-a-tool", []step{{Shell: "true"}, {Length: true}}),
	{Name: "v2/turn/second", Play: func(p *player) {
		s := v2With(p, "one")
		s.ask("two", `"id":"msg_two"`, `"metadata":{"from":"client"}`)
		s.transcript()
		s.get("/context")
	}},
	{Name: "v2/turn/untitled", Races: []race{{
		Name: "title", Events: []string{"session.renamed", "session.usage.updated"}, AnyOrder: true,
		Why: "a title is generated beside the first step",
	}}, Play: func(p *player) {
		s := v2Create(p, `{}`)
		reply := s.hold("hi")
		s.until("session.renamed")
		reply.Release()
		s.settle()
		s.get("")
	}},
	{Name: "v2/turn/empty-prompt", Play: func(p *player) { v2With(p, "one").ask("") }},
	{Name: "v2/fail/statuses", Play: func(p *player) {
		s := v2Open(p)
		for _, status := range []int{400, 401, 402, 403, 404, 422} {
			p.Reply(fail(status))
			s.ask(fmt.Sprint(status))
		}
		s.get("/message?limit=3")
		s.get("")
	}},
	{Name: "v2/fail/500-always", Slow: true, Play: func(p *player) {
		for range 11 {
			p.Reply(fail(500))
		}
		s := v2Open(p)
		s.ask("hi")
		s.transcript()
	}},
	{Name: "v2/fail/unknown-model", Play: func(p *player) {
		for _, choice := range []string{
			`"model":{"providerID":"mock","id":"nope"}`,
			`"model":{"providerID":"mock","id":"m2","variant":"nope"}`,
			`"agent":"nope"`,
		} {
			s := v2Create(p, `{"title":"t",`+choice+`}`)
			s.ask("hi")
			s.transcript()
			s.get("/inbox")
		}
	}},
}

var v2Interrupts = []one{
	{Name: "v2/interrupt/idle", Play: func(p *player) { v2Open(p).post("/interrupt", "") }},
	{Name: "v2/interrupt/text", Play: func(p *player) {
		s := v2Open(p)
		s.stall("hi")
		p.Get("/api/session/active")
		s.transcript()
		s.interrupt()
		s.get("")
		p.Get("/api/session/active")
	}},
	{Name: "v2/interrupt/before-output", Play: func(p *player) {
		s := v2Open(p)
		s.hold("hi")
		p.Sync() // A step that is interrupted before its snapshot task has run leaves no trace.
		s.transcript()
		s.interrupt()
	}},
	{Name: "v2/interrupt/retry", Play: func(p *player) {
		for _, status := range []int{500, 408, 409, 429} {
			s := v2Open(p)
			p.Reply(stalled(status))
			s.send("hi")
			s.until("session.retry.scheduled")
			s.transcript()
			s.interrupt()
		}
	}},
	{Name: "v2/interrupt/shell", Play: func(p *player) {
		s := v2Open(p)
		p.Reply(step{Shell: "sleep 120"})
		s.send("hi")
		s.until("session.tool.progress")
		s.transcript()
		s.interrupt()
	}},
	{Name: "v2/interrupt/subagent", Races: []race{{
		Name: "end", Events: []string{"session.execution.interrupted", "session.text.ended", "session.step.*ed", "session.tool.failed"}, AnyOrder: true,
		Why: "the parent and its child wind down side by side",
	}}, Play: func(p *player) {
		s := v2Open(p)
		p.Reply(step{Subagent: &script.Subagent{Prompt: "child"}})
		p.Reply(say("half"), untilAborted)
		s.send("hi")
		p.Until("session.text.delta")
		s.post("/interrupt", "")
		p.Until("session.execution.interrupted", "session.execution.interrupted")
		s.transcript()
	}},
	{Name: "v2/interrupt/call", Play: func(p *player) {
		s := v2Open(p)
		p.Reply(step{Reasoning: "think"}, step{Shell: "true"}, untilAborted)
		s.send("hi")
		s.until("session.tool.input.started")
		s.interrupt()
	}},
	{Name: "v2/interrupt/pending", Play: func(p *player) {
		s := v2Open(p)
		s.stall("first")
		s.send("queued", `"delivery":"queue"`)
		s.send("steered")
		s.interrupt()
		s.get("/inbox")
		s.ask("next")
	}},
	{Name: "v2/interrupt/resume", Play: func(p *player) {
		s := v2Open(p)
		s.stall("first")
		s.send("queued", `"delivery":"queue"`)
		s.send("steered")
		s.post("/interrupt?resume=maybe", "")
		s.post("/interrupt?resume=true", "")
		s.settle()
		s.settle()
		s.get("/inbox")
	}},
}

func (s v2Session) interrupt() {
	s.post("/interrupt", "")
	s.settle()
	s.transcript()
}
