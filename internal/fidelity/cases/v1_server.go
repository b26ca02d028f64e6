package cases

import (
	"net/http"

	"github.com/seatcheck/seatcheck/internal/fidelity"
)

func gets(name string, setup *fidelity.Setup, paths ...string) one {
	return one{Name: name, Setup: setup, Play: func(p *player) {
		for _, path := range paths {
			p.Get(path)
		}
	}}
}

var v1ServerCases = []one{
	{Name: "v1/http/credentials", Play: func(p *player) {
		p.Get("/global/health")
		for _, path := range []string{"/global/health", "/session", "/zzz", "/api/health"} {
			p.Get(path, "Authorization:")
		}
		p.Get("/session", "Authorization: Basic b3BlbmNvZGU6d3Jvbmc=")
		p.Get("/session", "Authorization: Bearer x")
		p.Get("/session?auth_token=x")
	}},
	{Name: "v1/http/unknown-routes", Play: func(p *player) {
		for _, path := range []string{"/", "/zzz", "/api/info", "/session/ses_x/zzz", "/session/", "//session"} {
			p.Get(path)
		}
		p.Post("/zzz", `{}`)
		p.Do(http.MethodHead, "/session", "")
		p.Do(http.MethodPut, "/session", `{}`)
	}},
	{Name: "v1/http/origins", Play: func(p *player) {
		for _, origin := range []string{"http://localhost:3000", "https://example.com"} {
			p.Get("/global/health", "Origin: "+origin)
			p.Do(http.MethodOptions, "/session", "", "Origin: "+origin, "Access-Control-Request-Method: POST", "Authorization:")
		}
	}},
	{Name: "v1/cli/version-and-models", Cold: true, Play: func(p *player) {
		p.Run("--version")
		p.Run("models", "--verbose", "--pure")
	}},
	{Name: "v1/http/log", Play: func(p *player) {
		p.Post("/log", `{"service":"s","level":"info","message":"m","extra":{"a":1}}`)
		p.Post("/log", `{"service":"s","level":"loud","message":"m"}`)
	}},
	{Name: "v1/tui/events", Play: func(p *player) {
		s := v1With(p)
		p.Post("/tui/show-toast", `{"message":"m","variant":"info"}`)
		p.Post("/tui/show-toast", `{"title":"t","message":"m","variant":"error","duration":1}`)
		p.Post("/tui/show-toast", `{"message":"m"}`)
		p.Post("/tui/append-prompt", `{"text":"more"}`)
		for _, route := range []string{"open-help", "open-sessions", "open-themes", "open-models", "submit-prompt", "clear-prompt"} {
			p.Post("/tui/"+route, "")
		}
		p.Post("/tui/execute-command", `{"command":"session_new"}`)
		p.Post("/tui/execute-command", `{"command":"zzz"}`)
		p.Post("/tui/select-session", `{"sessionID":"`+s.id+`"}`)
		p.Post("/tui/select-session", `{"sessionID":"ses_unknown"}`)
		p.Post("/tui/publish", `{"type":"tui.prompt.append","properties":{"text":"x"}}`)
		p.Post("/tui/publish", `{"type":"tui.toast.show","properties":{"message":"m","variant":"info"}}`)
	}},

	gets("v1/listing/config", v1Furnished, "/config", "/global/config"),
	gets("v1/listing/providers", v1Furnished, "/config/providers", "/provider", "/provider/auth"),
	gets("v1/listing/agents", v1Furnished, "/agent"),
	gets("v1/listing/commands", v1Furnished, "/command", "/skill"),
	gets("v1/listing/changed-agents", &fidelity.Setup{Config: object{"default_agent": "plan", "agent": object{
		"plan": object{"temperature": 0.2, "color": "#ff0000", "steps": 3}, "general": object{"disable": true},
	}}}, "/agent"),
	gets("v1/listing/tools", nil, "/experimental/tool/ids"),
	gets("v1/listing/project", &fidelity.Setup{}, "/path", "/project/current", "/project", "/project/global/directories", "/vcs"),
	gets("v1/listing/services", nil, "/lsp", "/mcp", "/formatter", "/experimental/resource", "/experimental/capabilities",
		"/experimental/console", "/experimental/workspace", "/experimental/workspace/status"),

	{Name: "v1/instance/bad-config", Cold: true, Setup: &fidelity.Setup{Env: []string{"OPENCODE_CONFIG_CONTENT={"}}, Play: func(p *player) {
		p.Get("/global/health")
		p.Get("/session")
	}},
	{Name: "v1/instance/first-turn", Cold: true, Play: func(p *player) {
		events := p.Subscribe("event", "/event")
		s := v1Open(p)
		s.post("/message", v1Prompt("go"))
		events.Until("session.idle", "catalog.updated", "reference.updated", "integration.updated")
		s.summarised(events)
		p.Note("plugin.added", events.Saw("plugin.added"))
	}},
	{Name: "v1/instance/restart", Cold: true, Play: func(p *player) {
		var s v1Session
		p.Unrecorded(func() {
			s = v1Open(p)
			reply := p.Hold(say("never"))
			s.send(v1Prompt("go"))
			reply.Called()
			p.StopServer()
		})
		p.Get("/session/status")
		p.Glance(s.path+"/message", `#.info.[role,time.completed]`)
	}},
	{Name: "v1/stream/heartbeat", Slow: true, Play: func(p *player) {
		p.Subscribe("second", "/event", "Last-Event-ID: evt_0").Until("server.connected", "server.heartbeat")
	}},
	{Name: "v1/stream/global", Play: func(p *player) {
		global := v1Global(p)
		s := v1Open(p)
		s.post("/message", v1Prompt("one", `"noReply":true`))
		p.Post("/tui/show-toast", `{"message":"m","variant":"info"}`)
		s.remove("")
		global.Until("sync payload.syncEvent.type=session.deleted*")
	}},
	{Name: "v1/instance/directories", Alone: true, Play: func(p *player) {
		const other = "?directory=$WORK/other"
		p.Write("other/file", "")
		events := p.Subscribe("other", "/event"+other)
		events.Until("server.connected")
		v1Open(p)
		s := v1At(p, p.Post("/session", `{"title":"there"}`, "x-opencode-directory: $WORK/other").Text("id"))
		reply := p.Hold(say("hi"))
		s.send(v1Prompt("go"))
		reply.Called()
		p.Get("/session/status")
		p.Get("/session/status" + other)
		reply.Release()
		events.Until("session.idle")
		s.summarised(events)
		p.Get("/session")
		p.Get("/session" + other)
		p.Get("/path" + other)
		p.Get("/path?directory=$WORK/missing")
		p.Get("/path", "x-opencode-directory: $WORK%2Fother")
	}},
	{Name: "v1/instance/dispose", Alone: true, Play: func(p *player) {
		s := v1With(p)
		p.Unrecorded(func() { s.hold("one") })
		p.Post("/instance/dispose", "")
		p.Until("end")
		p.Get("/session/status")
		s.get("/message")
	}},
	{Name: "v1/instance/global-dispose", Alone: true, Play: func(p *player) {
		global := v1Global(p)
		p.Post("/global/dispose", "")
		p.Until("end")
		global.Until("global.disposed")
	}},
	{Name: "v1/instance/global-config", Alone: true, Play: func(p *player) {
		p.Do(http.MethodPatch, "/global/config", `{"username":"ada"}`)
		p.Until("end")
		p.Get("/global/config")
		p.Get("/config")
	}},
	{Name: "v1/instance/config", Alone: true, Play: func(p *player) {
		p.Do(http.MethodPatch, "/config", `{"username":"ada"}`)
		p.Until("end")
		p.Get("/config")
	}},
}

// v1Global opens the stream of all instances. Real OpenCode greets first and
// subscribes a moment later, so it may lose the event of the very next request.
func v1Global(p *player) *fidelity.Stream {
	global := p.Subscribe("global", "/global/event")
	global.Until("server.connected")
	global.AwaitSubscribed()
	return global
}
