package cases

import (
	"net/http"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// v1Turn is a case in which the model answers one prompt with those calls.
func v1Turn(name string, calls ...[]step) one {
	return one{Name: "v1/" + name, Play: func(p *player) {
		s := v1With(p)
		for _, steps := range calls {
			p.Reply(steps...)
		}
		s.ask(v1Prompt("go"))
	}}
}

var v1TurnCases = []one{
	{Name: "v1/turn/plain", Play: func(p *player) {
		s := v1Open(p)
		p.Reply(say("Hello"), say(" world"))
		s.send(v1Prompt("hi"))
		s.settle()
		s.ask(v1Prompt("again"))
		s.get("/message")
		s.get("")
	}},
	v1Turn("turn/reasoning", []step{{Reasoning: "Let me"}, {Reasoning: " think"}, say("So.")}),
	v1Turn("turn/reasoning-only", []step{{Reasoning: "Hm"}}),
	v1Turn("turn/no-output", []step{}),
	v1Turn("turn/length", []step{say("Cut o"), {Length: true}}),
	{Name: "v1/turn/title", Races: []race{{
		Name: "title", Events: []string{"session.updated", "session.diff", v1Summarised}, Optional: true,
		Why: "the title comes from a second model call, which runs beside the turn",
	}}, Play: func(p *player) {
		s := v1Create(p, "")
		reply := p.Hold(say("hello"))
		s.send(v1Prompt("hi"))
		p.Until("session.updated properties.info.title=Scripted*")
		reply.Release()
		s.settle()
		p.Note("title", s.get("").Text("title") == script.Title)
	}},

	{Name: "v1/busy/joins-the-turn", Play: func(p *player) {
		s := v1With(p)
		first := s.hold("one")
		p.Get("/session/status")
		s.sendStored("two")
		s.sendStored("three")
		first.Release()
		s.settle()
		p.Get("/session/status")
	}},
	{Name: "v1/busy/synchronous", Play: func(p *player) {
		s := v1With(p)
		first := s.hold("one")
		second := p.Start(http.MethodPost, s.path+"/message", v1Prompt("two"))
		s.stored("two")
		first.Release()
		second.Wait()
		s.settle()
	}},
	{Name: "v1/busy/no-reply", Play: func(p *player) {
		s := v1With(p)
		first := s.hold("one")
		s.post("/message", v1Prompt("aside", `"noReply":true`))
		first.Release()
		s.settle()
	}},
	{Name: "v1/busy/stranded-by-failure", Play: func(p *player) {
		s := v1With(p)
		first := s.hold("one", fail(401))
		s.sendStored("two")
		first.Release()
		s.settleTwice()
		s.ask(v1Prompt("three"))
	}},
	{Name: "v1/busy/stranded-by-abort", Play: func(p *player) {
		s := v1With(p)
		s.hold("one")
		s.sendStored("two")
		s.post("/abort", "")
		s.settleTwice()
		s.ask(v1Prompt("three"))
	}},
	{Name: "v1/busy/refusals", Play: func(p *player) {
		s := v1With(p, "one")
		var message string
		var reply *held
		p.Unrecorded(func() { message, reply = s.get("/message").Text("0.info.id"), s.hold("two") })
		s.post("/revert", `{"messageID":"`+message+`"}`)
		s.post("/unrevert", "")
		s.post("/shell", `{"agent":"build","command":"true"}`)
		s.remove("/message/" + message)
		p.Unrecorded(func() { reply.Release(); s.settle() })
	}},
	{Name: "v1/busy/deleted", Play: func(p *player) {
		s := v1With(p)
		p.Unrecorded(func() { s.hold("one") })
		s.remove("")
		p.Get("/session/status")
		p.Unrecorded(func() { s.post("/abort", "") })
		p.Get("/session/status")
	}},

	{Name: "v1/abort/mid-text", Play: func(p *player) {
		s := v1With(p)
		p.Reply(say("So far"), untilAborted)
		prompt := p.Start(http.MethodPost, s.path+"/message", v1Prompt("go"))
		p.Until("message.part.delta")
		s.get("/message")
		s.post("/abort", "")
		prompt.Wait()
		s.settleTwice()
		s.ask(v1Prompt("next"))
	}},
	{Name: "v1/abort/mid-reasoning", Play: func(p *player) {
		s := v1With(p)
		p.Reply(step{Reasoning: "Hm"}, untilAborted)
		s.send(v1Prompt("go"))
		p.Until("message.part.delta")
		s.post("/abort", "")
		s.settleTwice()
	}},
	{Name: "v1/abort/idle", Play: func(p *player) {
		v1With(p).post("/abort", "")
		p.Post("/session/ses_unknown/abort", "")
	}},
	{Name: "v1/abort/during-retry-wait", Play: func(p *player) {
		s := v1With(p)
		p.Reply(stalled(500))
		s.send(v1Prompt("go"))
		p.Until("session.status properties.status.type=retry")
		p.Get("/session/status")
		s.post("/abort", "")
		s.settle()
	}},

	v1Failure("fail/401", 401),
	v1Failure("fail/400", 400),
	v1Failure("fail/403", 403),
	v1Turn("fail/429-then-answer", []step{{Fail: &script.Failure{Status: 429, RetryAfter: 0.001}}}, []step{say("at last")}),
	{Name: "v1/fail/500", Slow: true, Play: func(p *player) {
		s := v1With(p)
		for range 6 {
			p.Reply(fail(500))
		}
		s.post("/message", v1Prompt("go"))
		s.settleTwice()
	}},
	{Name: "v1/fail/unknown-model", Play: func(p *player) {
		s := v1With(p)
		s.send(v1Prompt("go", `"model":{"providerID":"mock","modelID":"zzz"}`))
		p.Until("session.error", "session.idle", "session.error")
		s.post("/message", v1Prompt("go", `"model":{"providerID":"zzz","modelID":"m1"}`))
		s.settle()
		s.get("/message")
	}},
	{Name: "v1/fail/unknown-agent", Play: func(p *player) {
		s := v1With(p)
		s.send(v1Prompt("go", `"agent":"zzz"`))
		p.Until("session.error", "session.error")
		s.post("/message", v1Prompt("go", `"agent":"zzz"`))
		s.get("/message")
	}},
}

func v1Failure(name string, status int) one {
	return one{Name: "v1/" + name, Play: func(p *player) {
		s := v1With(p)
		p.Reply(fail(status))
		s.post("/message", v1Prompt("go"))
		s.settleTwice()
	}}
}
