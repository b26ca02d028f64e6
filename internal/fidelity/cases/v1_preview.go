package cases

import "net/http"

// The preview's prompt is not played: its runner knows only hosted models.
var v1PreviewCases = []one{
	{Name: "v1/preview/listings", Play: func(p *player) {
		p.Get("/api/health")
		p.Get("/api/location")
		p.Get("/api/reference")
		p.Get("/api/question/request")
		p.Get("/api/session/active")
		// What these list changes as a built-in catalog loads in the background.
		for _, listing := range []string{"/api/agent", "/api/integration", "/api/model", "/api/provider", "/api/command", "/api/skill"} {
			p.Glance(listing, `{location,"list":data.#(none)#}`)
		}
	}},
	{Name: "v1/preview/sessions", Play: func(p *player) {
		old := v1With(p, "one")
		p.Get("/api" + old.path)
		p.Post("/api/session", `{"id":"ses_chosen","agent":"plan","model":{"id":"m1","providerID":"mock"}}`)
		p.Post("/api/session", `{"id":"ses_chosen"}`)
		p.Post("/api/session", `{"agent":1}`)
		p.Get("/session/ses_chosen")
		page := p.Get("/api/session?limit=1")
		page = p.Get("/api/session?cursor=" + page.Text("cursor.next"))
		p.Get("/api/session?cursor=" + page.Text("cursor.previous"))
		for _, path := range []string{"?order=asc&search=new", "?search=zzz", "?limit=0", "?cursor=x", "/x", "/ses_unknown"} {
			p.Get("/api/session" + path)
		}
		for _, route := range []string{"/wait", "/compact", "/interrupt", "/question/que_x/reject"} {
			p.Post("/api"+old.path+route, "")
		}
		p.Post("/api"+old.path+"/question/que_x/reply", `{"answers":[]}`)
		p.Get("/api" + old.path + "/question")
		p.Get("/api" + old.path + "/message")
	}},
	{Name: "v1/preview/switches", Play: func(p *player) {
		events := p.Subscribe("preview", "/api/event")
		events.Until("server.connected", "line")
		events.AwaitSubscribed()
		s := v1Open(p)
		path := "/api" + s.path
		p.Post(path+"/agent", `{}`)
		p.Post(path+"/agent", `{"agent":"plan"}`)
		p.Post(path+"/model", `{"model":{"id":"m2","providerID":"mock"}}`)
		p.Post(path+"/model", `{"model":{"id":"m2","providerID":"mock"}}`)
		s.get("")
		p.Get(path + "/message/" + p.Get(path+"/message?limit=1&order=asc").Text("data.0.id"))
		for _, route := range []string{"/message", "/message/msg_x", "/message?limit=0", "/message?order=x", "/context", "/history?limit=1", "/history?after=1"} {
			p.Get(path + route)
		}
		history := p.Subscribe("history", path+"/event?after=1")
		history.Until("session.next.model.switched")
		p.Post(path+"/agent", `{"agent":"build"}`)
		history.Until("session.next.agent.switched")
		p.Post("/tui/show-toast", `{"message":"m","variant":"info"}`)
		events.Until("end")
	}},
	{Name: "v1/preview/permissions", Alone: true, Play: func(p *player) {
		path := "/api" + v1With(p).path + "/permission"
		// The preview denies all until its agents have loaded, in the background.
		p.Unrecorded(func() {
			p.Poll("the preview's agents", func() bool {
				return p.Post(path, `{"action":"bash","resources":["x"]}`).Text("data.effect") == "allow"
			})
		})
		p.Post(path, `{"action":"bash","resources":["x"]}`)
		p.Post(path, `{"action":"edit","resources":["x"],"agent":"plan"}`)
		p.Post(path, `{"action":"edit","resources":["x"],"agent":"zzz"}`)
		p.Post(path, `{}`)
		const secret = `{"action":"read","resources":["a.env"],"save":["*.env"],"metadata":{"k":1}}`
		request := path + "/" + p.Post(path, secret).Text("data.id")
		for _, listing := range []string{path, request, path + "/x", "/api/permission/request", "/permission"} {
			p.Get(listing)
		}
		p.Post(request+"/reply", `{"reply":"always"}`)
		p.Post(request+"/reply", `{"reply":"always"}`)
		p.Post(path, secret)
		p.Do(http.MethodDelete, "/api/permission/saved/"+p.Get("/api/permission/saved").Text("data.0.id"), "")
		p.Post(path, secret)
		p.Post(path+"/"+p.Post(path, secret).Text("data.id")+"/reply", `{"reply":"reject"}`)
		p.Get(path)
	}},
}
