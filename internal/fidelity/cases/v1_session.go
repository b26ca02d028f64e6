package cases

import (
	"net/http"
	"net/url"
)

var v1SessionCases = []one{
	{Name: "v1/session/create", Play: func(p *player) {
		parent := v1Create(p, "")
		v1Create(p, `{"parentID":"`+parent.id+`"}`)
		v1Create(p, `{"id":"ses_chosen","title":"","agent":"zzz","model":{"id":"x","providerID":"y","variant":"z"},"metadata":{"a":[1]},
				"permission":[{"permission":"bash","pattern":"*","action":"ask"}],"unknown":1}`).get("")
		v1Create(p, `{"parentID":"ses_unknown","title":"orphan"}`)
		for _, body := range []string{`{`, `[]`, `{"title":1}`, `{"parentID":"x"}`, `{"model":"mock/m1"}`, `{"permission":[{}]}`, `{"title":null}`, "\ufeff{}"} {
			p.Post("/session", body)
		}
	}},
	{Name: "v1/session/update", Play: func(p *player) {
		s := v1With(p)
		for _, body := range []string{
			`{"title":"new"}`, `{}`, `{"metadata":{"a":1}}`, `{"metadata":{"b":2},"title":"both"}`,
			`{"permission":[{"permission":"bash","pattern":"*","action":"ask"}]}`,
			`{"permission":[{"permission":"edit","pattern":"*","action":"deny"}]}`,
			`{"time":{"archived":5}}`, `{"title":1}`, `{"permission":[{"permission":"a","pattern":"*","action":"zzz"}]}`, ``,
		} {
			s.patch("", body)
		}
		p.Get("/session")
		p.Get("/experimental/session")
		p.Get("/experimental/session?archived=true")
	}},
	{Name: "v1/session/list", Play: func(p *player) {
		var alpha v1Session
		p.Unrecorded(func() {
			for _, title := range []string{"Alpha", "Beta", "Gamma"} {
				body := `{"title":"` + title + `"}`
				if title == "Gamma" {
					body = `{"title":"Gamma","parentID":"` + alpha.id + `"}`
				}
				s := v1Create(p, body)
				if title == "Alpha" {
					alpha = s
				}
				s.ask(v1Prompt("go"))
			}
			alpha.ask(v1Prompt("again"))
		})
		for _, query := range []string{
			"", "?roots=true", "?roots=false&limit=1", "?limit=0", "?search=ALP", "?search=g_m%25a", "?start=9999999999999", "?directory=$WORK/project&search=b",
			"?path=zzz", "?limit=x", "?roots=x", "?scope=x",
		} {
			p.Get("/session" + query)
		}
		p.Get("/experimental/session?roots=true&search=beta")
		p.Get("/experimental/session?cursor=1")
		alpha.get("/children")
	}},
	{Name: "v1/session/delete", Play: func(p *player) {
		s := v1Open(p)
		child := v1Create(p, `{"title":"child","parentID":"`+s.id+`"}`)
		v1Create(p, `{"title":"grandchild","parentID":"`+child.id+`"}`)
		s.remove("")
		s.remove("")
		child.get("")
	}},
	{Name: "v1/session/unknown", Play: func(p *player) {
		s := v1At(p, "ses_unknown")
		for _, route := range []string{"", "/children", "/todo", "/diff", "/message", "/message/msg_x"} {
			s.get(route)
		}
		s.patch("", `{}`)
		s.remove("/message/msg_x")
		s.remove("/message/msg_x/part/prt_x")
		s.send(v1Prompt("go"))
		s.send(`{}`)
		s.post("/message", v1Prompt("go"))
		s.post("/fork", "")
		s.post("/unrevert", "")
		s.post("/revert", `{"messageID":"msg_x"}`)
		s.post("/command", `{"command":"init","arguments":""}`)
		s.post("/shell", `{"command":"true","agent":"build"}`)
		s.post("/summarize", `{"providerID":"mock","modelID":"m1"}`)
		s.post("/permissions/per_x", `{"response":"once"}`)
		p.Get("/session/x")
		p.Post("/session/x/abort", "")
		p.Post("/permission/x/reply", `{"reply":"once"}`)
		p.Post("/question/x/reject", "")
	}},
	{Name: "v1/session/fork", Play: func(p *player) {
		s := v1With(p, "one", "two")
		var third string
		p.Unrecorded(func() { third = s.get("/message").Text("2.info.id") })
		fork := v1At(p, s.post("/fork", `{"messageID":"`+third+`"}`).Text("id"))
		fork.get("")
		fork.ask(v1Prompt("other"))
		p.Unrecorded(func() { fork = v1At(p, fork.post("/fork", "").Text("id")) })
		fork.get("/message")
		fork.get("")
		s.post("/fork", `{"messageID":1}`)
	}},
	{Name: "v1/session/revert", Play: func(p *player) {
		s := v1With(p, "one", "two")
		last := s.get("/message?limit=1").Text("0.info.id")
		s.post("/unrevert", "")
		s.post("/revert", `{"messageID":"msg_unknown"}`)
		s.post("/revert", `{}`)
		s.post("/revert", `{"messageID":"`+last+`"}`)
		s.post("/unrevert", "")
		s.post("/revert", `{"messageID":"`+last+`"}`)
		s.ask(v1Prompt("instead"))
	}},
	{Name: "v1/session/revert-part", Play: func(p *player) {
		s := v1With(p, "one")
		last := s.get("/message?limit=1")
		s.post("/revert", `{"messageID":"`+last.Text("0.info.id")+`","partID":"`+last.Text("0.parts.2.id")+`"}`)
		s.post("/message", v1Prompt("next", `"noReply":true`))
		s.get("")
	}},
	{Name: "v1/session/summarize", Play: func(p *player) {
		s := v1With(p, "one")
		s.post("/summarize", `{}`)
		p.Reply(say("In short."))
		s.post("/summarize", `{"providerID":"mock","modelID":"m1"}`)
		s.settle()
		s.ask(v1Prompt("two"))
	}},
	{Name: "v1/session/summarize-and-go-on", Play: func(p *player) {
		s := v1With(p, "one")
		p.Reply(say("In short."))
		s.post("/summarize", `{"providerID":"mock","modelID":"m1","auto":true}`)
		s.settle()
	}},
	{Name: "v1/session/shell", Play: func(p *player) {
		s := v1With(p)
		s.post("/shell", `{"command":"echo hi"}`)
		// The command ends only once its message's first event is in, which real OpenCode encodes late.
		shell := p.Start(http.MethodPost, s.path+"/shell", `{"agent":"build","command":"until [ -e ../seen ]; do sleep 0.01; done; echo hi"}`)
		p.Until("message.updated properties.info.role=assistant")
		p.Write("seen", "")
		shell.Wait()
		s.settle()
		s.ask(v1Prompt("and?"))
	}},
	{Name: "v1/session/shell-refused", Play: func(p *player) {
		s := v1With(p)
		s.post("/shell", `{"agent":"zzz","command":"true"}`)
		s.settle()
	}},
	{Name: "v1/session/shell-aborted", Play: func(p *player) {
		s := v1With(p)
		shell := p.Start(http.MethodPost, s.path+"/shell", `{"agent":"build","command":"sleep 120"}`)
		p.Until("message.part.updated properties.part.type=tool")
		p.Get("/session/status")
		s.post("/abort", "")
		shell.Wait()
		s.settle()
	}},
	{Name: "v1/session/summarize-twice", Play: func(p *player) {
		s := v1With(p, "one", "two", "three")
		p.Unrecorded(func() {
			for _, summary := range []string{"First.", "Second."} {
				p.Reply(say(summary))
				s.post("/summarize", `{"providerID":"mock","modelID":"m1"}`)
				s.settle()
				s.ask(v1Prompt("more"))
			}
		})
		s.ask(v1Prompt("last"))
	}},
	{Name: "v1/session/background", Play: func(p *player) {
		p.Post("/experimental/session/"+v1With(p).id+"/background", "")
	}},

	{Name: "v1/message/pages", Play: func(p *player) {
		s := v1With(p, "one", "two")
		page := s.get("/message?limit=3")
		cursor := url.QueryEscape(page.Header.Get("X-Next-Cursor"))
		for _, query := range []string{"limit=3&before=" + cursor, "before=" + cursor, "limit=1&before=x", "limit=-1", "limit=1.5", "limit=x"} {
			s.get("/message?" + query)
		}
		p.Glance(s.path+"/message?limit=0", "#")
		s.get("/message/" + page.Text("0.info.id"))
		s.get("/message/msg_unknown")
		s.get("/message/x")
		s.get("/diff")
		s.get("/diff?messageID=" + page.Text("1.info.id"))
	}},
	{Name: "v1/message/edit", Play: func(p *player) {
		s := v1With(p, "one")
		messages := unrecorded(p, s.path+"/message")
		user, part := messages.Text("0.info.id"), messages.Text("0.parts.0.id")
		route, ids := "/message/"+user+"/part/", `"sessionID":"`+s.id+`","messageID":"`+user+`"`
		s.patch(route+part, `{"id":"`+part+`",`+ids+`,"type":"text","text":"edited"}`)
		s.patch(route+"prt_new", `{"id":"prt_new",`+ids+`,"type":"text","text":"added","unknown":1}`)
		s.patch(route+part, `{"id":"prt_other",`+ids+`,"type":"text","text":"x"}`)
		s.patch(route+part, `{"id":"`+part+`",`+ids+`,"type":"text"}`)
		s.get("/message/" + user)
		s.remove(route + part)
		s.remove(route + "prt_unknown")
		s.remove("/message/" + messages.Text("1.info.id"))
		s.remove("/message/msg_unknown")
		s.get("/message")
		s.ask(v1Prompt("two"))
	}},
}
