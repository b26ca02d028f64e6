package cases

import (
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/fidelity"
)

// v1Running is the race in a tool call that waits for the user.
var v1Running = race{
	Name:   "running",
	Events: []string{"message.part.updated properties.part.state.status=pending", v1Progress.Events[0]},
	Why:    "a tool starts before its call is stored, so it may ask before it is shown",
}

// v1Tool is [v1Turn] for a call of a tool.
func v1Tool(name string, calls ...[]step) one {
	return racing(v1Turn("tool/"+name, calls...), v1Progress)
}

// v1AskShell is a session's rule that makes the shell tool ask.
const v1AskShell = `{"title":"t","permission":[{"permission":"bash","pattern":"*","action":"ask"}]}`

// asked has the model run a command, and returns the permission request for it.
func (s v1Session) asked(command string) string {
	s.Reply(step{Shell: command})
	s.send(v1Prompt("go"))
	return s.Until(s.own("permission.asked")).Text("properties.id")
}

func v1Permission(name string, reply func(s v1Session, request string)) one {
	return one{Name: "v1/permission/" + name, Races: []race{v1Running}, Play: func(p *player) {
		s := v1Create(p, v1AskShell)
		reply(s, s.asked("echo hi"))
	}}
}

func v1Question(name string, reply func(p *player, route string)) one {
	return one{Name: "v1/question/" + name, Races: []race{v1Running}, Play: func(p *player) {
		s := v1With(p)
		p.Reply(call("question", object{"questions": []object{{
			"question": "Which?", "header": "Pick", "options": []object{{"label": "A", "description": "first"}},
		}}}))
		s.send(v1Prompt("go"))
		route := "/question/" + p.Until("question.asked").Text("properties.id")
		p.Get("/question")
		reply(p, route)
		s.settle()
		reply(p, route)
	}}
}

const v1KillDeadline = "an aborted command has 250 ms to report its result"

func v1AbortShell(p *player) v1Session {
	s := v1With(p)
	p.Reply(step{Shell: "sleep 120"})
	s.send(v1Prompt("go"))
	p.Until("message.part.updated properties.part.state.metadata.output=")
	s.post("/abort", "")
	s.settleTwice()
	return s
}

func alone(c one) one {
	c.Alone = true
	return c
}

var v1ToolCases = []one{
	v1Tool("shell", []step{{Shell: "echo hi"}}),
	v1Tool("shell-fails", []step{say("Trying."), {Shell: "echo no >&2; exit 3"}}),
	v1Tool("shell-silent", []step{call("bash", object{"command": "true", "description": "Does nothing"})}),
	v1Tool("shell-environment", []step{{Shell: `echo "$AGENT $OPENCODE ${OPENCODE_PID:+pid} $OPENCODE_SERVER_PASSWORD ${OPENCODE_SESSION_ID-none} $PWD"`}}),
	v1Tool("shell-timeout", []step{call("bash", object{"command": "sleep 120", "timeout": 1})}),
	v1Tool("upper-case", []step{call("TodoWrite", object{"todos": []object{}})}),
	v1Tool("bad-arguments", []step{call("bash", object{})}),
	v1Tool("shell-elsewhere", []step{call("bash", object{"command": "pwd", "workdir": "."})}),
	v1Tool("bad-todo", []step{call("todowrite", object{"todos": "x"})}),
	v1Tool("subagent-fails", []step{{Subagent: &script.Subagent{Prompt: "look", Agent: "explore"}}}, []step{fail(401)}),
	{Name: "v1/tool/two-at-once", Play: func(p *player) {
		s := v1With(p)
		p.Unrecorded(func() { // The two run side by side, so their events have no order.
			p.Reply(step{Shell: "echo a"}, step{Shell: "echo b"})
			s.ask(v1Prompt("go"))
		})
		s.get("/message")
	}},
	{Name: "v1/tool/read", Races: []race{v1Progress}, Setup: &fidelity.Setup{Files: map[string]string{"project/a.txt": "hi\n"}}, Play: func(p *player) {
		s := v1With(p)
		p.Unrecorded(func() {
			p.Reply(call("read", object{"filePath": "a.txt"}))
			s.ask(v1Prompt("go"))
			s.post("/message", `{"noReply":true,"parts":[{"type":"file","mime":"text/plain","url":"file://$WORK/project/a.txt"}]}`)
		})
		p.Glance(s.path+"/message", `{"tool":1.parts.1.state.status,"attachment":3.parts.#.type|@tostr}`)
	}},
	{Name: "v1/abort/during-subagent", Play: func(p *player) {
		s := v1With(p)
		var child v1Session
		p.Unrecorded(func() { // The two sessions wind down side by side.
			p.Reply(step{Subagent: &script.Subagent{Prompt: "look"}})
			p.Reply(say("So far"), untilAborted)
			s.send(v1Prompt("go"))
			child = v1At(p, p.Until("message.part.delta").Text("properties.sessionID"))
			s.post("/abort", "")
		})
		s.get("/message")
		child.get("/message")
		p.Get("/session/status")
	}},
	{Name: "v1/permission/subagent", Races: []race{v1Progress, v1Running}, Play: func(p *player) {
		s := v1Create(p, `{"title":"t","permission":[{"permission":"task","pattern":"*","action":"ask"},{"permission":"bash","pattern":"*","action":"deny"}]}`)
		p.Reply(step{Subagent: &script.Subagent{Prompt: "look", Agent: "explore"}})
		s.send(v1Prompt("go"))
		p.Post("/permission/"+p.Until("permission.asked").Text("properties.id")+"/reply", `{"reply":"once"}`)
		s.settle()
	}},
	v1Tool("unknown", []step{call("zzz", object{"a": 1})}),
	v1Tool("subagent", []step{{Subagent: &script.Subagent{Prompt: "look"}}}, []step{say("found")}),
	v1Tool("unknown-subagent", []step{{Subagent: &script.Subagent{Prompt: "look", Agent: "zzz"}}}),
	{Name: "v1/tool/todo", Races: []race{v1Progress}, Play: func(p *player) {
		s := v1With(p)
		s.get("/todo")
		p.Reply(call("todowrite", object{"todos": []object{
			{"content": "one", "status": "completed", "priority": "high"},
			{"content": "two", "status": "pending", "priority": "low"},
		}}))
		s.ask(v1Prompt("go"))
		s.get("/todo")
	}},
	{Name: "v1/abort/during-shell", Races: []race{v1Progress, {
		Name: "killed", Events: []string{"message.part.updated properties.part.state.time.end=*"}, Optional: true,
		Why: v1KillDeadline + ", and is otherwise shown as failed",
	}}, Play: func(p *player) { v1AbortShell(p) }},
	{Name: "v1/abort/shell-result", Timed: v1KillDeadline, Races: []race{v1Progress}, Play: func(p *player) {
		v1AbortShell(p).ask(v1Prompt("next"))
	}},

	v1Permission("once", func(s v1Session, request string) {
		s.Get("/permission")
		s.Get("/session/status")
		s.Post("/permission/"+request+"/reply", `{"reply":"maybe"}`)
		s.Post("/permission/"+request+"/reply", `{"reply":"once"}`)
		s.settle()
		s.Post("/permission/"+request+"/reply", `{"reply":"once"}`)
		s.post("/permissions/"+request, `{"response":"once"}`)
		s.Get("/permission")
	}),
	alone(v1Permission("always", func(s v1Session, request string) {
		s.post("/permissions/"+request, `{"response":"always"}`)
		s.settle()
		other := v1Create(s.player, v1AskShell)
		s.Unrecorded(func() {
			s.Reply(step{Shell: "echo again"})
			other.ask(v1Prompt("go"))
		})
		other.get("/message")
	})),
	v1Permission("reject", func(s v1Session, request string) {
		s.Post("/permission/"+request+"/reply", `{"reply":"reject"}`)
		s.settle()
	}),
	v1Permission("reject-with-message", func(s v1Session, request string) {
		s.Post("/permission/"+request+"/reply", `{"reply":"reject","message":"use ls"}`)
		s.settle()
	}),
	alone(v1Permission("aborted", func(s v1Session, _ string) {
		s.post("/abort", "")
		s.settleTwice()
		s.Get("/permission")
	})),
	{Name: "v1/permission/patterns", Races: []race{v1Progress, v1Running}, Play: func(p *player) {
		s := v1Create(p, v1AskShell)
		request := s.asked("git status --short && ls -l | wc -l; npm run build")
		p.Unrecorded(func() {
			p.Post("/permission/"+request+"/reply", `{"reply":"reject"}`)
			s.settle()
		})
	}},
	{Name: "v1/permission/denied", Play: func(p *player) {
		s := v1Create(p, `{"title":"t","permission":[{"permission":"bash","pattern":"rm *","action":"deny"},{"permission":"edit","pattern":"*","action":"deny"}]}`)
		p.Reply(step{Shell: "rm -f nothing"})
		s.ask(v1Prompt("go"))
	}},

	v1Question("reply", func(p *player, route string) { p.Post(route+"/reply", `{"answers":[["A"]]}`) }),
	v1Question("reject", func(p *player, route string) { p.Post(route+"/reject", "") }),
}
