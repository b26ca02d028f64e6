package cases

import "net/http"

// v2Busy is a case in which things are sent while a model call waits before those steps.
func v2Busy(name string, during func(s v2Session), steps ...step) one {
	return one{Name: "v2/busy/" + name, Play: func(p *player) {
		s := v2Open(p)
		reply := s.hold("first", steps...)
		during(s)
		s.get("/inbox")
		waiting := p.Start(http.MethodPost, s.path("X/wait"), "")
		reply.Release()
		waiting.Wait()
		s.post("X/wait", "")
		s.get("/inbox")
	}}
}

const v2Queue = `"delivery":"queue"`

var v2InboxCases = []one{
	v2Busy("steer", func(s v2Session) { s.send("a"); s.send("b") }),
	v2Busy("queue", func(s v2Session) { s.send("a", v2Queue); s.send("b", v2Queue) }),
	v2Busy("both-at-a-tool", func(s v2Session) { s.send("a", v2Queue); s.send("b") }, step{Shell: "true"}),
	v2Busy("failure", func(s v2Session) { s.send("a", v2Queue) }, fail(401)),
	v2Busy("failure-parked", func(s v2Session) { s.send("a", `"resume":false`) }, fail(401)),
	{Name: "v2/busy/failure-after-steering", Play: func(p *player) {
		s := v2Open(p)
		reply := s.hold("first")
		p.Reply(fail(401))
		s.send("second")
		reply.Release()
		s.post("X/wait", "")
	}},
	v2Busy("compact", func(s v2Session) {
		s.Reply(say("## Objective"))
		s.send("a")
		s.refuse("/compact", `{"id":"msg_c"}`, `{}`)
	}),
	v2Busy("switch-model", func(s v2Session) {
		s.post("/model", `{"model":{"providerID":"mock","id":"m2"}}`)
		s.post("/generate", `{"prompt":"aside"}`)
		s.post("/fork", `{}`)
	}, step{Shell: "true"}),
	v2Busy("same-id", func(s v2Session) { s.send("a", `"id":"msg_a"`); s.send("b", `"id":"msg_a"`, v2Queue) }),
	v2Busy("cancel", func(s v2Session) {
		s.send("a", `"id":"msg_a"`, v2Queue)
		s.remove("/inbox/msg_a")
		s.remove("/inbox/msg_a")
		s.remove("/inbox/a")
	}),
	v2Busy("change-delivery", func(s v2Session) {
		s.send("a", `"id":"msg_a"`)
		s.send("b", `"id":"msg_b"`, v2Queue)
		s.patch("/inbox/msg_a", `{"delivery":"steer"}`)
		s.patch("/inbox/msg_a", `{"delivery":"queue"}`)
		s.patch("/inbox/msg_b", `{"delivery":"steer"}`)
		s.patch("/inbox/msg_c", `{"delivery":"queue"}`)
		s.patch("/inbox/msg_a", `{"delivery":1}`)
	}),
}

var v2Prompts = []one{
	{Name: "v2/prompt/ignored-keys", Play: func(p *player) {
		v2Open(p).ask("hi", `"system":"MARK_PERSONA"`, `"model":{"providerID":"mock","id":"m2"}`, `"Delivery":"queue"`, `"id":null`)
	}},
	{Name: "v2/prompt/same-id", Play: func(p *player) {
		s := v2With(p, "one")
		s.ask("other", `"id":"msg_one"`, v2Queue)
		s.transcript()
		s.post("/synthetic", `{"id":"msg_one","text":"x"}`)
		v2Open(p).send("hi", `"id":"msg_one"`)
	}},
	{Name: "v2/prompt/parked", Play: func(p *player) {
		s := v2Open(p)
		s.send("parked", `"resume":false`, `"id":"msg_parked"`)
		s.get("/inbox")
		s.get("/message/msg_parked")
		s.ask("go")
	}},
	{Name: "v2/prompt/refused", Play: func(p *player) {
		s := v2Open(p)
		s.refuse("/prompt", ``, `{`, `[]`, `null`, `{}`, `{"text":1}`, `{"text":null}`, `{"text":"x","id":"abc"}`, `{"text":"x","id":1}`,
			`{"text":"x","delivery":"later"}`, `{"text":"x","delivery":1}`, `{"text":"x","resume":"no"}`, `{"text":"x","metadata":[]}`,
			`{"text":"x","metadata":null}`, `{"text":"x","files":{}}`, `{"text":"x","files":[{}]}`, `{"text":"x","agents":[1]}`,
			`{"text":"x","skills":[{"id":"nope"}]}`, `{"text":"x","files":[{"uri":"nope"}]}`, `{"text":"x","files":[{"uri":"ftp://localhost/a"}]}`,
			`{"text":"x","files":[{"uri":"file://$WORK/missing"}]}`)
		p.Post(s.path("/prompt"), `{"text":"x"}`, "Content-Type: text/plain")
	}},
	{Name: "v2/prompt/attachments", Play: func(p *player) {
		p.Write("note.txt", "one\ntwo\nthree\n")
		s := v2Open(p)
		s.ask("hi", `"agents":[{"name":"general","mention":{"start":0,"end":1,"text":"h"}}]`, `"skills":[]`,
			`"files":[{"uri":"data:text/plain;base64,aGk=","name":"a.txt"},{"uri":"file://$WORK/note.txt?start=2&end=2","description":"d"}]`)
		s.ask("again", `"files":[]`)
		s.transcript()
	}},
	{Name: "v2/prompt/synthetic", Play: func(p *player) {
		s := v2Open(p)
		s.refuse("/synthetic", `{}`, `{"text":"x","description":1}`)
		s.post("/synthetic", `{"text":"a","id":"msg_a","resume":false}`)
		s.post("/synthetic", `{"text":"b","description":"d","metadata":{"k":1}}`)
		s.settle()
		s.send("x", `"id":"msg_a"`)
		s.transcript()
	}},
	{Name: "v2/prompt/instructions", Play: func(p *player) {
		s, entries := v2Open(p), "X/instructions/entries"
		s.put(entries+"/persona", `{"value":"MARK_PERSONA"}`)
		s.put(entries+"/data", `{"value":{"a":[1]}}`)
		s.put(entries+"/Bad", `{"value":1}`)
		s.put(entries+"/none", `{}`)
		s.get(entries)
		s.ask("one")
		s.put(entries+"/persona", `{"value":"MARK_CHANGED"}`)
		s.put(entries+"/added", `{"value":"MARK_ADDED"}`)
		s.remove(entries + "/data")
		s.remove(entries + "/never")
		s.get(entries)
		s.ask("two")
		s.transcript()
	}},
	{Name: "v2/prompt/generate", Play: func(p *player) {
		s := v2With(p, "one")
		p.Reply(say("aside"))
		s.post("/generate", `{"prompt":"by the way"}`)
		p.Reply(fail(401))
		s.refuse("/generate", `{"prompt":"fail"}`, `{}`)
		s.transcript()
	}},
	{Name: "v2/prompt/skill", Play: func(p *player) { v2Open(p).refuse("X/skill", `{"id":"nope"}`, `{}`) }},
	{Name: "v2/compact/summary", Play: func(p *player) {
		s := v2With(p, "one")
		p.Reply(say("## Objective\n- greet"))
		s.post("/compact", `{"id":"msg_compact"}`)
		s.settle()
		s.ask("two")
		s.transcript()
		s.get("/context")
		s.refuse("/compact", `{"id":"msg_one"}`, `{"id":"x"}`)
	}},
	{Name: "v2/compact/keeps-the-last-prompt", Play: func(p *player) {
		s := v2With(p, "one", "two")
		p.Reply(say("## Objective\n- greet"))
		s.post("/compact", `{}`)
		s.settle()
		s.ask("three")
		s.get("/context")
	}},
	{Name: "v2/compact/failures", Play: func(p *player) {
		s := v2Open(p)
		s.post("/compact", `{}`)
		s.settle()
		s.ask("one")
		for _, replies := range [][]step{{say("no"), say("template")}, {fail(401)}} {
			for _, reply := range replies {
				p.Reply(reply)
			}
			s.post("/compact", `{}`)
			s.settle()
		}
		s.transcript()
	}},
}
