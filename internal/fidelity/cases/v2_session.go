package cases

import (
	"net/http"
	"net/url"
	"strings"
)

var v2Sessions = []one{
	{Name: "v2/session/create", Play: func(p *player) {
		v2Create(p, `{}`).get("")
		v2Create(p, `{"title":"","parentID":null}`)
		s := v2Create(p, `{"id":"ses_mine","title":"a","metadata":{"x":1},"model":{"providerID":"mock","id":"m2"},"agent":"general",
			"permissions":[{"action":"shell","resource":"*","effect":"ask"}],"bogus":1}`)
		v2Create(p, `{"id":"ses_mine","title":"b"}`)
		v2Create(p, `{"parentID":"`+s.id+`","location":{"directory":"/elsewhere"}}`)
		v2Create(p, `{"location":{"directory":"$WORK/home/"}}`)
	}},
	{Name: "v2/session/create-refused", Play: func(p *player) {
		for _, body := range []string{
			``, `{bad`, `[]`, `{"title":5}`, `{"id":"x"}`, `{"id":1}`, `{"parentID":"ses_nope"}`, `{"model":"mock/m1"}`, `{"model":{"id":"m1"}}`,
			`{"model":{"id":"m1","providerID":"mock","variant":null}}`, `{"agent":1}`, `{"location":"x"}`, `{"location":{}}`, `{"metadata":1}`,
			`{"location":{"directory":"relative"}}`,
			`{"permissions":{}}`, `{"permissions":[1]}`, `{"permissions":[{"action":"a","resource":"b","effect":"c"}]}`,
		} {
			p.Post("/api/session", body)
		}
	}},
	{Name: "v2/session/unknown", Play: func(p *player) {
		for _, id := range []string{"ses_nope", "nope"} {
			s := v2Session{p, id}
			for route := range strings.FieldsSeq("/message /message/msg_a /context /inbox /diff /permission /permission/per_a /form /form/frm_a X/log X/export X/instructions/entries X/terminal") {
				s.get(route)
			}
			for route := range strings.FieldsSeq("/prompt /synthetic /command /shell /compact /generate /fork /agent /model /move /view /interrupt " +
				"/background /revert/stage /revert/commit /permission /permission/per_a/reply /form /form/frm_a/reply X/wait X/skill") {
				s.post(route, `{}`)
			}
			s.get("")
			s.send("hi")
			s.patch("", `{}`)
			s.patch("/inbox/msg_a", `{}`)
			s.put("/environment", `{}`)
			s.put("/environment", `{"variables":{}}`)
			s.remove("")
			s.remove("/revert")
			s.remove("/inbox/msg_a")
		}
	}},
	{Name: "v2/session/update", Play: func(p *player) {
		s := v2Open(p)
		for _, body := range []string{
			`{}`, `{"title":"new"}`, `{"title":""}`, `{"metadata":{"a":1},"permissions":[{"action":"read","resource":"*","effect":"deny"}],"archived":true}`,
			`{"archived":true}`, `{"metadata":{},"permissions":[],"archived":false}`, `{"archived":1}`,
		} {
			s.patch("", body)
			s.get("")
		}
	}},
	{Name: "v2/session/retitle", Play: func(p *player) {
		s := v2With(p, "one")
		s.patch("", `{"title":""}`)
		s.until("session.renamed")
		s.get("")
	}},
	{Name: "v2/session/remove", Play: func(p *player) {
		s := v2Open(p)
		child := v2Create(p, `{"parentID":"`+s.id+`"}`)
		s.stall("hi")
		s.remove("")
		child.get("")
		s.remove("")
	}},
	{Name: "v2/session/list", Play: func(p *player) {
		first := v2Create(p, `{"title":"First"}`)
		second := v2Create(p, `{"title":"second","location":{"directory":"$WORK/home"}}`)
		v2Create(p, `{"title":"child","parentID":"`+first.id+`"}`)
		second.patch("", `{"archived":true}`)
		for _, query := range []string{
			"", "order=asc", "search=fIRS", "search=s_c%25d", "parentID=null", "parentID=" + first.id, "archived=true", "archived=false", "directory=$WORK/home",
			"project=nope", "limit=0", "limit=x", "limit=1.5", "order=up", "parentID=x", "archived=1", "cursor=x",
		} {
			p.Get("/api/session?" + query)
		}
		v2Pages(p, "/api/session?limit=2", "&search=s")
	}},
	{Name: "v2/session/switch", Play: func(p *player) {
		s := v2Open(p)
		high := `{"model":{"providerID":"mock","id":"m2","variant":"high"}}`
		s.refuse("/model", high, high, `{}`)
		s.ask("one")
		s.refuse("/model", `{"model":{"providerID":"mock","id":"m1"}}`, `{"model":{"providerID":"mock","id":"m1","variant":"default"}}`)
		s.refuse("/agent", `{"agent":"explore"}`, `{"agent":"general"}`, `{}`)
		s.ask("two")
		s.transcript()
		s.get("")
	}},
	{Name: "v2/session/plan", Play: func(p *player) {
		s := v2Create(p, `{"title":"t","agent":"plan"}`)
		s.until("session.inbox.enqueued")
		s.ask("one")
		s.post("/agent", `{"agent":"build"}`)
		s.until("session.inbox.enqueued")
	}},
	{Name: "v2/session/view", Play: func(p *player) {
		v2Open(p).post("/view", `{"idle":1}`)
		s := v2With(p, "one")
		s.refuse("/view", `{"idle":5}`, `{"idle":4}`, `{"idle":99999999999999}`, `{}`, `{"idle":"x"}`)
		s.get("")
		s.post("/background", "")
	}},
	{Name: "v2/session/move", Alone: true, Play: func(p *player) {
		p.Write("other/file", "")
		s := v2With(p, "one")
		s.refuse("/move", `{"directory":"$WORK/missing"}`, `{"directory":"$WORK/other/file"}`, `{}`, `{"directory":"../other"}`)
		s.settle()
		s.get("")
		s.ask("two")
		s.transcript()
	}},
	{Name: "v2/session/stats", Alone: true, Play: func(p *player) {
		p.Reply(step{Shell: "true"})
		v2With(p, "one", "two")
		for _, query := range []string{"", "tools=none"} {
			stats := unrecorded(p, "/api/experimental/session/stats?"+query).Get("data")
			p.Note("all but the date", stats.Get("{sessions,subagents,prompts,steps,tools,activeDays,streak,models,range,\"daily\":activity.#.steps}").Value())
		}
		for _, query := range []string{"from=1&to=2&tools=detail", "from=2&to=1", "timezone=Nowhere", "project=nope&from=1", "tools=x"} {
			p.Get("/api/experimental/session/stats?" + query)
		}
	}},
}

// v2Pages walks a list forward to its end, and one page back.
func v2Pages(p *player, path, first string) {
	page := p.Get(path + first)
	for range 2 {
		next := p.Get(path + "&cursor=" + url.QueryEscape(page.Text("cursor.next")))
		if next.Text("cursor.next") == "" {
			break
		}
		page = next
	}
	p.Get(path + "&cursor=" + url.QueryEscape(page.Text("cursor.previous")))
}

var v2Histories = []one{
	{Name: "v2/message/list", Play: func(p *player) {
		v2Open(p).get("/message")
		s := v2With(p, "one", "two")
		for query := range strings.FieldsSeq("limit=2 type=user limit=0 limit=201 limit=x order=up type=nope cursor=x cursor=x&order=asc") {
			s.get("/message?" + query)
		}
		v2Pages(p, s.path("/message?limit=2"), "")
		v2Pages(p, s.path("/message?limit=4"), "&order=asc")
		for _, id := range []string{"msg_one", "msg_nope", "nope"} {
			s.get("/message/" + id)
		}
		v2Open(p).get("/message/msg_one")
	}},
	{Name: "v2/message/diff", Play: func(p *player) {
		s := v2With(p, "one", "two")
		for _, query := range []string{"", "from=msg_one&to=msg_two", "from=msg_two&to=msg_one", "from=msg_nope", "from=x", "from=" + s.get("/message").Text("data.0.id")} {
			s.get("/diff?" + query)
		}
	}},
	{Name: "v2/message/fork", Play: func(p *player) {
		v2Open(p).post("/fork", `{}`)
		s := v2With(p, "one", "two")
		s.refuse("/fork", `{"before":"msg_nope"}`, `{"before":1}`)
		fork := v2Session{p, s.post("/fork", `{"before":"msg_two"}`).Text("data.id")}
		fork.ask("three")
		fork.transcript()
		fork.post("/fork", `{}`)
	}},
	{Name: "v2/message/revert", Play: func(p *player) {
		s := v2With(p, "one", "two", "three")
		s.refuse("/revert/stage", `{"messageID":"msg_nope"}`, `{}`, `{"messageID":"msg_three"}`)
		s.get("")
		s.remove("/revert")
		s.settle()
		s.post("/revert/commit", "")
		s.post("/revert/stage", `{"messageID":"msg_three","files":false}`)
		s.post("/revert/commit", "")
		s.post("/revert/stage", `{"messageID":"msg_two"}`)
		reply := s.hold("four")
		s.post("/revert/stage", `{"messageID":"msg_one"}`)
		s.post("/revert/commit", "")
		s.remove("/revert")
		reply.Release()
		s.settle()
		s.transcript()
	}},
	{Name: "v2/message/transfer", Play: func(p *player) {
		p.Reply(step{Reasoning: "think"}, step{Shell: "echo hi"})
		s := v2With(p, "one")
		exported := s.get("X/export").Get("data").Raw
		s.get("X/export?sanitize=true")
		const route = "/api/experimental/session/import"
		p.Post(route, exported)
		s.remove("")
		p.Post(route, exported)
		s.ask("two")
		s.transcript()
		p.Do(http.MethodPost, route, `{}`)
	}},
}
