package cases

import (
	"net/http"
	"strings"

	"github.com/seatcheck/seatcheck/internal/fidelity"
)

var v2HTTP = []one{
	{Name: "v2/http/auth", Play: func(p *player) {
		for _, path := range []string{"/api/info", "/api/nope", "/openapi.json", "/api/event"} {
			p.Get(path, "Authorization:")
		}
		p.Get("/api/info", "Authorization: Basic b3BlbmNvZGU6d3Jvbmc=")
		p.Get("/api/info")
	}},
	{Name: "v2/http/unknown-routes", Play: func(p *player) {
		for path := range strings.FieldsSeq("/api/health /api/nope /api /api/session/ /api/session/ses_a/prompt_async /session /global/health /") {
			p.Get(path)
		}
		p.Post("/session", `{}`)
		p.Do(http.MethodPut, "/api/session", `{}`)
	}},
	{Name: "v2/http/odd-requests", Play: func(p *player) {
		v2Create(p, `{"id":"ses a/é","title":"<é>"}`)
		p.Get("/api/session/ses%20a%2F%C3%A9")
		p.Do(http.MethodDelete, "/api/session/ses%20a%2F%C3%A9", "")
		s := v2Create(p, "\ufeff"+`{"title":"t"}`)
		p.Do(http.MethodHead, s.path(""), "")
		p.Do(http.MethodOptions, "/api/session", "", "Authorization:", "Origin: http://localhost:3000", "Access-Control-Request-Method: POST")
		p.Get(s.path("/inbox"), "Origin: http://localhost:3000")
		p.Get("/API/session/active")
		p.Get("/api//session/active")
		p.Post(s.path("/view"), `{"idle":1}`, "Content-Type: application/json; charset=utf-8")
		p.Post(s.path("/view"), `{"idle":1}`, "Content-Type:")
		s.get("/message?limit=1&limit=2")
		s.get("/message?limit=")
		s.refuse("/view", `{"idle":1.5}`, `{"idle":-1}`)
	}},
	{Name: "v2/cli/version", Cold: true, Play: func(p *player) { p.Run("--version") }},
	{Name: "v2/stream/filter", Play: func(p *player) {
		ends := p.Subscribe("ends", "/api/event?types=session.execution.succeeded&types=session.created", "Last-Event-ID: evt_0")
		ends.Until("server.connected")
		v2Open(p).ask("hi")
		ends.Until("session.execution.succeeded")
		p.Get("/api/event?types=nope")
	}},
	{Name: "v2/stream/log", Play: func(p *player) {
		s := v2With(p, "one")
		for _, query := range []string{"", "after=0", "after=99&follow=false", "after=-1", "follow=x"} {
			s.get("X/log?" + query)
		}
		p.Subscribe("log", s.path("X/log?follow=true")).Until("log.synced")
	}},
}

var v2Listings = []one{
	{Name: "v2/listing/models", Play: func(p *player) {
		for route := range strings.FieldsSeq("model model?types=image model/default provider provider/mock provider/nope config") {
			p.Get("/api/" + route)
		}
	}},
	{Name: "v2/listing/agents", Setup: v2Configured, Play: func(p *player) {
		for route := range strings.FieldsSeq("agent agent/mine agent/explore command") {
			p.Get("/api/" + route)
		}
		v2Create(p, `{"title":"t","agent":"mine"}`).ask("hi")
	}},
	{Name: "v2/listing/defaults", Setup: &fidelity.Setup{Config: object{
		"model": "mock/gone", "default_agent": "mine", "agents": object{"mine": object{"mode": "all", "steps": 1}},
	}}, Cold: true, Play: func(p *player) {
		s := v2Open(p)
		s.send("hi")
		s.post("X/wait", "")
		s.transcript()
		p.Glance("/api/model/default", "data.id")
		p.Glance("/api/agent", "data.#.id")
	}},
	{Name: "v2/listing/builtin", Play: func(p *player) {
		p.Get("/api/agent/explore")
		awaitPlugins(p, "$WORK/project")
		p.Glance("/api/plugin", `{location,"first":data.0,"ids":data.#.id}`)
		for _, route := range []string{"skill", "integration"} {
			p.Glance("/api/"+route, `{location,"some":[data.0].#}`)
		}
	}},
	{Name: "v2/listing/for-the-tui", Alone: true, Play: func(p *player) {
		p.Write("project/b.txt", "")
		p.Write("project/src/a.txt", "")
		for route := range strings.FieldsSeq("location vcs project mcp mcp/resource reference shell form experimental/migration/v1 " +
			"fs/list fs/list?path=src fs/list?path=missing") {
			p.Get("/api/" + route)
		}
		s := v2Open(p)
		s.get("X/terminal")
		p.Post("/api/rpc/opencode.goal/get", `{"input":{"sessionID":"`+s.id+`"}}`)
		p.Post("/api/rpc/nope/get", `{}`)
	}},
	{Name: "v2/command/configured", Setup: v2Configured, Play: func(p *player) {
		s := v2Open(p)
		for _, command := range []string{`"hello","text":"hi there"`, `"bare","text":"more"`, `"pair","text":"a \"b c\" d"`} {
			s.post("/command", `{"name":`+command+`}`)
			s.settle()
		}
		s.refuse("/command", `{"name":"nope","text":""}`, `{"name":"hello"}`)
	}},
	{Name: "v2/command/subagent", Setup: v2Configured, Play: func(p *player) {
		s := v2Open(p)
		s.post("/command", `{"name":"helper","text":""}`)
		s.settle()
		s.transcript()
	}},
}

var v2Locations = []one{
	{Name: "v2/location/lazy", Cold: true, Play: func(p *player) {
		const loaded = "/api/debug/location"
		s := v2Open(p)
		for route := range strings.FieldsSeq("/message /form /inbox") {
			s.get(route)
		}
		p.Get(loaded)
		p.Get("/api/location")
		p.Get("/api/location?location[directory]=$WORK/home/")
		p.Get("/api/location", "X-Opencode-Directory: $WORK/home")
		p.Get("/api/location?location[directory]=$WORK/missing")
		p.Get(loaded)
		p.Do(http.MethodDelete, loaded+"?location[directory]=$WORK/home", "")
		p.Get(loaded)
		v2Create(p, `{"location":{"directory":"$WORK/missing"}}`).send("hi")
	}},
	{Name: "v2/location/restart", Cold: true, Play: func(p *player) {
		s := v2Open(p)
		p.StopServer()
		p.Note("the session is kept", unrecorded(p, s.path("")).Get("data").Exists())
	}},
	{Name: "v2/location/reload", Alone: true, Play: func(p *player) {
		s := v2Open(p)
		s.put("/environment", `{"variables":{"A":"1"}}`)
		reply := s.hold("hi")
		p.Post("/api/location/reload", "")
		reply.Release()
		s.settle()
		p.Reply(v2Environment)
		s.ask("show")
	}},
	{Name: "v2/location/reload-while-asking", Alone: true, Races: []race{{
		Name: "shutdown", Events: []string{"location.shutdown"}, Why: "the turn goes on while the location is still closing",
	}}, Play: func(p *player) {
		s := v2Create(p, v2Asks)
		p.Reply(step{Shell: "true"})
		s.send("hi")
		s.until("permission.asked")
		p.Post("/api/location/reload", "")
		s.settle()
		s.get("/permission")
	}},
}
