package cases

import "github.com/seatcheck/seatcheck/internal/fidelity"

var v1Recorder = withPlugins("plugin", recorder(1), []any{"$WORK/recorder", object{"option": 1}})

// v1Recorded is a case of one prompt, whose model takes those steps and then says "done".
func v1Recorded(name, prompt string, steps ...step) one {
	return one{Name: "v1/plugin/" + name, Setup: v1Recorder, Races: []race{v1Progress}, Play: func(p *player) {
		s := v1Open(p)
		takeRecords(p)
		for _, step := range steps {
			p.Reply(step)
		}
		s.ask(v1Prompt(prompt))
		noteRecords(p)
	}}
}

func echo(tool, text string) step { return call(tool, object{"text": text}) }

func evaluate(code string) step { return call("evaluate", object{"code": code}) }

var v1PluginCases = []one{
	v1Recorded("tool", "hi", echo("echo", "a"), echo("echo", "object"), echo("echo", "throw"), echo("echo", "deny")),
	v1Recorded("edits", "edit", echo("echo", "a")),
	v1Recorded("assignments", "assign", echo("echo", "a")),
	v1Recorded("shell", "hi", step{Shell: "echo $FROM_PLUGIN"}),
	v1Recorded("client", "hi", evaluate(`
			const { client } = input;
			const found = await client.session.get({ path: { id } });
			const missing = await client.session.get({ path: { id: "ses_none" } });
			const thrown = await client.session.get({ path: { id: "ses_none" }, throwOnError: true }).catch((error) => error.message);
			const logged = await client.app.log({ body: { service: "test", level: "debug", message: "hello" } });
			const listed = await client.session.messages({ path: { id }, query: { limit: 1 } });
			return [Object.keys(found), found.data.title, missing.error, thrown, logged.data, listed.data.length, await input.$`+"`echo hi`"+`.text()]`)),
	{Name: "v1/plugin/events", Setup: v1Recorder, Play: func(p *player) {
		noteEvents(p, v1With(p, "hi").id, "session.idle")
	}},
	{Name: "v1/plugin/permission", Setup: v1Recorder, Races: []race{v1Progress, v1Running}, Play: func(p *player) {
		for _, reply := range []string{"once", "reject"} {
			s := v1Create(p, `{"title":"t","permission":[{"permission":"echo","pattern":"*","action":"ask"}]}`)
			p.Reply(echo("echo", "ask"))
			s.send(v1Prompt("hi"))
			p.Until("permission.asked")
			p.Post("/permission/"+p.Get("/permission").Text("0.id")+"/reply", `{"reply":"`+reply+`"}`)
			s.settle()
		}
	}},
	{Name: "v1/plugin/throws", Setup: v1Recorder, Play: func(p *player) {
		s := v1Open(p)
		s.post("/message", v1Prompt("refuse"))
		s.send(v1Prompt("refuse"))
		p.Until("session.error")
		s.send(v1Prompt("break"))
		p.Until("message.updated properties.info.role=assistant")
		p.Write(pluginLog+".seen", "")
		s.settleTwice()
	}},
	{Name: "v1/plugin/additions", Setup: v1Recorder, Play: func(p *player) {
		noteEntry(p, "/command", `#(name=="greet")`)
		noteEntry(p, "/agent", `#(name=="helper").{mode,description,prompt}`)
		noteEntry(p, "/experimental/tool/ids", `#(=="echo")`)
		s := v1Open(p)
		takeRecords(p)
		s.post("/command", `{"command":"greet","arguments":"you"}`)
		p.Until("command.executed")
		s.summarised(s.Stream)
		noteRecords(p)
	}},
	{Name: "v1/plugin/lifecycle", Setup: v1Recorder, Cold: true, Races: []race{v1ProjectNews}, Play: func(p *player) {
		p.Get("/global/health")
		noteRecords(p)
		events := p.Subscribe("global", "/global/event")
		p.Get("/session/status")
		p.Post("/instance/dispose", "")
		events.Until("* payload.type=server.instance.disposed")
		p.Get("/session/status")
		p.Get("/session/status?directory=$WORK/home")
		p.StopServer()
		noteRecords(p)
	}},
	{Name: "v1/plugin/loading", Setup: v1Loading(), Cold: true, Races: []race{v1ProjectNews, v1LoadErrors}, Play: func(p *player) {
		events := p.Subscribe("global", "/global/event")
		p.Get("/session/status")
		for range 4 {
			events.Until("* payload.type=session.error")
		}
		noteRecords(p)
	}},
}

var v1ProjectNews = race{
	Name: "project", Events: []string{"* payload.type=project.updated"}, Optional: true,
	Why: "a global stream that has only just been opened may miss the first event",
}

var v1LoadErrors = race{
	Name: "load errors", Events: []string{"* payload.type=session.error"}, AnyOrder: true,
	Why: "plugins are imported side by side",
}

// v1Loading has a plugin in each place and of each shape that 1.x loads or refuses.
func v1Loading() *fidelity.Setup {
	good := func(name string) string {
		return pluginSource(`export default { id: "same", server: async (_, options) => (record("` + name + `", options), {}) };`)
	}
	return withPlugins("plugin", map[string]string{
		"p/file.js": good("file"), "p/url.js": good("url"), "p/typed.ts": good("typed") + "const n: number = 1;",
		"p/index/index.js": good("index"), "p/server/server.js": good("server alone"),
		"p/main/package.json": `{"main":"lib.js"}`, "p/main/lib.js": good("main"),
		"p/exports/package.json": `{"main":"no.js","exports":{"./server":{"import":"./s.js"}}}`, "p/exports/s.js": good("exports"),
		"project/relative.js": good("relative"), "project/.opencode/plugins/found.js": good("found"),
		"p/named.js":    pluginSource(`export const b = async () => (record("b"), {}), a = async () => (record("a"), {}); export default a;`),
		"p/constant.js": pluginSource(`export const a = async () => (record("beside a constant"), {}), n = 1;`),
		"p/no-id.js":    pluginSource(`export default { server: async () => (record("no id"), {}) };`),
		"p/two.js":      pluginSource(`export default { id: "two", setup: () => record("2.x") };`),
		"p/throws.js":   pluginSource(`export default async () => { record("throws"); throw new Error("boom") };`),
		"p/top.js":      `throw new Error("boom at the top");`,
		"p/imports.js":  `import "not-installed";`,
	},
		"$WORK/p/file.js", "file://$WORK/p/url.js", []any{"$WORK/p/typed.ts", object{"n": 1}}, "$WORK/p/index", "$WORK/p/server",
		"$WORK/p/main", "$WORK/p/exports", "./relative.js", "$WORK/p/named.js", "$WORK/p/constant.js", "$WORK/p/no-id.js",
		"$WORK/p/two.js", "$WORK/p/throws.js", "$WORK/p/top.js", "$WORK/p/imports.js", "$WORK/p/missing.js", "$WORK/p/file.js",
	)
}
