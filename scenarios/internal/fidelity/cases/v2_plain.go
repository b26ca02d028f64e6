package cases

func init() {
	add(one{Name: "v2/turn/plain", Play: func(p *player) {
		session := "/api/session/" + p.Post("/api/session", `{"title":"t"}`).Text("data.id")
		p.Reply(say("Hello"), say(" world"))
		p.Post(session+"/prompt", `{"text":"hi"}`)
		p.Until("session.execution.succeeded")
		p.Get(session + "/message?order=asc")
	}})
}
