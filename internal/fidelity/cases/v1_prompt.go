package cases

import "github.com/seatcheck/seatcheck/internal/fidelity"

// v1Furnished has a second model, an agent and some commands.
var v1Furnished = &fidelity.Setup{Config: object{
	"provider": object{"mock": object{
		"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": "$MODEL", "apiKey": "unused"},
		"models": object{"m1": object{}, "m2": object{"name": "Second", "reasoning": true, "limit": object{"context": 100000, "output": 4000}}},
	}},
	"permission": object{"webfetch": "deny"},
	"agent": object{
		"critic": object{"description": "Finds faults", "prompt": "MARK_CRITIC", "model": "mock/m2", "variant": "low", "permission": object{"bash": "deny"}},
	},
	"command": object{
		"hello":  object{"template": "Greet $ARGUMENTS", "description": "Greets"},
		"swap":   object{"template": "$2 then $1", "agent": "critic"},
		"mixed":  object{"template": "Ask @explore about !`echo it`, $3", "model": "mock/m2"},
		"bare":   object{"template": "Just this"},
		"errand": object{"template": "Fetch $1", "subtask": true, "agent": "general"},
	},
}}

var v1PromptCases = []one{
	{Name: "v1/prompt/system", Play: func(p *player) {
		s := v1With(p)
		s.ask(v1Prompt("one", `"system":"MARK_PERSONA"`, `"unknown":1`))
		s.ask(v1Prompt("two"))
	}},
	{Name: "v1/prompt/model-and-variant", Setup: v1Furnished, Play: func(p *player) {
		s := v1With(p)
		s.ask(v1Prompt("one", `"model":{"providerID":"mock","modelID":"m2"}`, `"variant":"high"`))
		s.ask(v1Prompt("two"))
		s.ask(v1Prompt("three", `"variant":"zzz"`))
	}},
	{Name: "v1/prompt/agent", Setup: v1Furnished, Play: func(p *player) {
		s := v1With(p)
		s.ask(v1Prompt("one", `"agent":"critic"`))
		s.ask(v1Prompt("two"))
	}},
	{Name: "v1/prompt/tools", Play: func(p *player) {
		s := v1With(p)
		s.ask(v1Prompt("go", `"tools":{"bash":false,"read":true}`))
	}},
	{Name: "v1/prompt/no-reply", Play: func(p *player) {
		s := v1With(p)
		s.post("/message", v1Prompt("one", `"noReply":true`))
		s.send(v1Prompt("two", `"noReply":true`))
		s.stored("two")
		s.ask(v1Prompt("three"))
	}},
	{Name: "v1/prompt/parts", Play: func(p *player) {
		s := v1With(p)
		s.post("/message", `{"noReply":true,"parts":[
				{"type":"text","text":"a","id":"prt_chosen","synthetic":true,"metadata":{"k":1},"time":{"start":1},"extra":1},
				{"type":"text","text":"b","ignored":true},
				{"type":"agent","name":"general"},
				{"type":"file","mime":"text/plain","filename":"n.txt","url":"data:text/plain;base64,aGk="},
				{"type":"file","mime":"application/pdf","url":"data:application/pdf;base64,aGk="}]}`)
		s.get("/message")
	}},
	{Name: "v1/prompt/several-texts", Play: func(p *player) {
		v1With(p).ask(`{"parts":[{"type":"text","text":"a"},{"type":"text","text":"b","ignored":true},{"type":"text","text":"c é\n"}]}`)
	}},
	{Name: "v1/prompt/empty", Play: func(p *player) {
		s := v1With(p, "one")
		s.ask(`{"parts":[]}`)
		s.ask(v1Prompt(""))
	}},
	{Name: "v1/prompt/structured", Play: func(p *player) {
		const format = `"format":{"type":"json_schema","schema":{"type":"object","properties":{"n":{"type":"number"}}}}`
		var answer fidelity.Answer
		p.Reply(call("StructuredOutput", object{"n": 1}))
		for range 2 { // The second answer is only text.
			s := v1With(p)
			p.Unrecorded(func() { // An event may already show what the next one adds to its message.
				answer = s.post("/message", v1Prompt("go", format))
				p.Until("session.idle", "session.diff", "session.diff")
			})
			s.get("/message/" + answer.Text("info.id"))
			s.get("/message/" + answer.Text("info.parentID"))
			s.get("/message")
			s.get("/message?limit=1")
		}
	}},
	{Name: "v1/prompt/text-format", Play: func(p *player) {
		s := v1With(p)
		s.post("/message", v1Prompt("go", `"format":{"type":"text"}`, `"noReply":true`))
		s.get("/message")
	}},
	{Name: "v1/prompt/subtask", Play: func(p *player) {
		v1With(p).ask(`{"parts":[{"type":"subtask","agent":"explore","description":"d","prompt":"look"}]}`)
	}},
	{Name: "v1/prompt/model-of-the-session", Play: func(p *player) {
		v1Create(p, `{"title":"t","agent":"plan","model":{"id":"m2","providerID":"mock","variant":"high"}}`).ask(v1Prompt("go"))
	}},
	{Name: "v1/prompt/refused", Play: func(p *player) {
		s := v1With(p)
		for _, body := range []string{
			``, `{`, `[]`, `null`, `{}`, `{"parts":"x"}`, `{"parts":[{"type":"text"}]}`, `{"parts":[{"type":"text","text":1}]}`,
			`{"parts":[{"type":"zzz"}]}`, `{"parts":[1]}`, `{"parts":[],"messageID":"x"}`, `{"parts":[],"model":"mock/m1"}`,
			`{"parts":[],"model":{"providerID":"mock"}}`, `{"parts":[],"noReply":"yes"}`, `{"parts":[],"tools":{"a":1}}`, `{"parts":[],"agent":1}`,
			`{"parts":[{"type":"file","mime":"a"}]}`, `{"parts":[{"type":"text","text":"a","id":"x"}]}`, `{"parts":[{"text":"a"}]}`, `{"parts":null}`,
			`{"parts":[],"format":{"type":"json_schema"}}`,
		} {
			s.send(body)
		}
		s.post("/message", `{}`)
		p.Post(s.path+"/message", v1Prompt("go"), "Content-Type: text/plain")
	}},

	{Name: "v1/message-id/chosen", Play: func(p *player) {
		s := v1With(p)
		s.ask(v1Prompt("one", `"messageID":"`+p.MessageID()+`"`))
		s.ask(v1Prompt("two", `"messageID":"msg_0"`))
		s.get("/message")
	}},
	{Name: "v1/message-id/again", Play: func(p *player) {
		s, id := v1With(p), `"messageID":"`+p.MessageID()+`"`
		p.Unrecorded(func() { s.ask(v1Prompt("one", id)) })
		s.ask(v1Prompt("two", id))
		s.get("/message")
	}},
	{Name: "v1/message-id/of-another-session", Play: func(p *player) {
		owner, other, id := v1With(p), v1With(p), `"messageID":"`+p.MessageID()+`"`
		p.Unrecorded(func() { owner.ask(v1Prompt("one", id)) })
		other.send(v1Prompt("two", id))
		p.Until("session.idle", "session.error")
		owner.get("/message")
		other.get("/message")
	}},

	{Name: "v1/command/arguments", Setup: v1Furnished, Play: func(p *player) {
		s := v1With(p)
		for _, body := range []string{
			`{"command":"hello","arguments":"the world"}`,
			`{"command":"bare","arguments":"and more","model":"mock/m2"}`,
			`{"command":"mixed","arguments":"a","parts":[{"type":"file","mime":"text/plain","url":"data:text/plain,a%20b"}]}`,
			`{"command":"swap","arguments":"\"a b\" c d"}`,
		} {
			s.post("/command", body)
			s.settle()
		}
	}},
	{Name: "v1/command/subtask", Setup: v1Furnished, Play: func(p *player) {
		s := v1With(p)
		s.post("/command", `{"command":"errand","arguments":"milk"}`)
		s.settle()
	}},
	{Name: "v1/command/refused", Setup: v1Furnished, Play: func(p *player) {
		s := v1With(p)
		s.post("/command", `{"command":"zzz","arguments":""}`)
		s.post("/command", `{"command":"hello"}`)
		s.post("/command", `{"command":"hello","arguments":"","agent":"zzz"}`)
		s.post("/command", `{"command":"hello","arguments":"","model":"mock/zzz"}`)
	}},
	{Name: "v1/command/init", Play: func(p *player) {
		s := v1With(p)
		s.post("/init", `{}`)
		s.post("/init", `{"providerID":"mock","modelID":"m1","messageID":"`+p.MessageID()+`"}`)
		s.settle()
	}},
}
