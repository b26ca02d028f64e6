package cases

import "github.com/seatcheck/seatcheck/internal/fidelity"

var v2Recorder = withPlugins("plugins", recorder(2), object{"package": "$WORK/recorder", "options": object{"option": 1}})

// v2RecordedTurn sends a prompt to a new session, and notes what the plugins saw until the event that ends its turn.
func v2RecordedTurn(p *player, prompt, end string) {
	session := "/api/session/" + p.Post("/api/session", `{"title":"t"}`).Text("data.id")
	takeRecords(p)
	p.Post(session+"/prompt", `{"text":"`+prompt+`"}`)
	p.Until("session.execution." + end)
	noteRecords(p)
}

// v2Recorded is a case of one prompt, whose model takes those steps and then says "done".
func v2Recorded(name, prompt string, steps ...step) one {
	return one{Name: "v2/plugin/" + name, Setup: v2Recorder, Play: func(p *player) {
		for _, step := range steps {
			p.Reply(step)
		}
		v2RecordedTurn(p, prompt, "succeeded")
	}}
}

// v2Evaluated is a case in which the plugin runs each piece of code with its context.
func v2Evaluated(name string, codes ...string) one {
	return one{Name: "v2/plugin/" + name, Setup: v2Recorder, Play: func(p *player) {
		var messages []any
		p.Unrecorded(func() {
			session := "/api/session/" + p.Post("/api/session", `{"title":"t"}`).Text("data.id")
			for _, code := range codes {
				p.Reply(evaluate(code))
			}
			p.Post(session+"/prompt", `{"text":"hi"}`)
			p.Until("session.execution.succeeded")
			messages, _ = p.Get(session + "/message?order=asc").Get("data.#.content.0.state.content.0.text").Value().([]any)
		})
		for _, result := range messages {
			p.Note("result", result)
		}
	}}
}

var v2PluginCases = []one{
	v2Recorded("tool", "hi", echo("ns_echo", "a"), echo("ns_echo", "parts"), echo("ns_echo", "progress"),
		call("ns_echo", object{"text": "a", "extra": 1})),
	v2Recorded("tool-failures", "hi", echo("ns_echo", "throw"), echo("ns_echo", "deny"), echo("ns_echo", "string"),
		echo("ns_echo", "output"), call("ns_echo", object{"text": 5}), echo("hidden", "a")),
	v2Recorded("odd-results", "hi", echo("ns_echo", "empty"), echo("ns_echo", "nothing"), echo("ns_echo", "redirect")),
	v2Recorded("arguments", "hi", call("ns_echo", object{"text": "a", "n": "2", "list": "[true]"}),
		call("ns_echo", object{"text": "a", "n": nil}), call("ns_echo", object{"n": 1.5, "list": []any{1}})),
	v2Recorded("code-mode", "hi", call("execute", object{"code": `return await tools.hidden({ text: "a" })`}),
		call("execute", object{"code": `return { got: [await tools.hidden({ text: "b" })] }`}),
		call("execute", object{"code": `return await tools.hidden({ text: "throw" })`})),
	v2Recorded("edits", "edit", echo("ns_echo", "a")),
	v2Recorded("shell", "hi", step{Shell: "echo $FROM_PLUGIN"}, step{Shell: "echo denied"}),
	v2Evaluated("storage", `const s = ctx.storage;
			for (const key of ["a/2", "a/1", "a/3", "a%", "b"]) await s.set(key, { key });
			await s.remove("a/3");
			return [await s.get("a/1"), typeof await s.get("a/3"), await s.scan({ prefix: "a/" }),
				await s.scan({ prefix: "", limit: 2 }), await s.scan({ prefix: "a", after: "a/1" })]`,
		`return ctx.storage.set("k", null).catch(() => "refused")`),
	v2Evaluated("context",
		`return (await ctx.session.get({ sessionID })).title`,
		`return ctx.session.get({ sessionID: "ses_none" })`,
		`const { id, title, location } = await ctx.session.create({ title: "made" });
			return [title, location, typeof await ctx.session.update({ sessionID: id, title: "renamed" }),
				Object.keys(await ctx.session.list()).sort(), await ctx.session.interrupt({ sessionID: id }),
				await ctx.session.context({ sessionID: id }), await ctx.permission.list({ sessionID: id }),
				typeof await ctx.session.remove({ sessionID: id })]`,
		`return [Object.keys(await ctx.agent.list()).sort(), (await ctx.agent.get({ agentID: "helper" })).data.description,
				(await ctx.model.list()).data.map((model) => model.id), (await ctx.command.list()).data.at(-1).name]`,
		`return (await ctx.tool.list()).map((tool) => tool.id).filter((id) => /^(ns_echo|hidden|shell)$/.test(id))`,
		`const registration = await ctx.session.hook("unknown", 5);
			return [Object.keys(registration), typeof await registration.dispose(), Object.keys(await ctx.skill.transform(() => {}))]`),
	{Name: "v2/plugin/events", Setup: v2Recorder, Play: func(p *player) {
		var session string
		p.Unrecorded(func() {
			session = p.Post("/api/session", `{"title":"t"}`).Text("data.id")
			p.Post("/api/session/"+session+"/prompt", `{"text":"hi"}`)
			p.Until("session.execution.succeeded")
		})
		noteEvents(p, session, "session.execution.succeeded")
	}},
	{Name: "v2/plugin/permission", Setup: v2Recorder, Play: func(p *player) {
		for _, turn := range [][3]string{{"ask", "once", "succeeded"}, {"ask", "reject", "interrupted"}, {"deny", "", "succeeded"}} {
			effect, answer, end := turn[0], turn[1], turn[2]
			body := `{"title":"t","permissions":[{"action":"echo","resource":"*","effect":"` + effect + `"}]}`
			session := "/api/session/" + p.Post("/api/session", body).Text("data.id")
			p.Reply(echo("ns_echo", "ask"))
			p.Post(session+"/prompt", `{"text":"hi"}`)
			if effect == "ask" {
				p.Until("permission.asked")
				takeRecords(p)
				p.Post(session+"/permission/"+p.Get(session+"/permission").Text("data.0.id")+"/reply", `{"decision":"`+answer+`"}`)
			}
			p.Until("session.execution." + end)
			noteRecords(p)
		}
	}},
	{Name: "v2/plugin/throws", Setup: v2Recorder, Play: func(p *player) {
		p.Post("/api/session/"+p.Post("/api/session", `{"title":"t"}`).Text("data.id")+"/prompt", `{"text":"refuse"}`)
		v2RecordedTurn(p, "break", "failed")
		p.Reply(fail(500))
		v2RecordedTurn(p, "hi", "failed")
	}},
	{Name: "v2/plugin/additions", Setup: v2Recorder, Play: func(p *player) {
		noteEntry(p, "/api/command", `data.#(name=="greet")`)
		noteEntry(p, "/api/agent", `data.#(id=="helper").{name,mode,hidden,description,system}`)
		session := "/api/session/" + p.Post("/api/session", `{"title":"t","agent":"helper"}`).Text("data.id")
		takeRecords(p)
		p.Post(session+"/command", `{"name":"greet","text":"a b"}`)
		noteRecords(p)
		p.Post(session+"/prompt", `{"text":"hi"}`)
		p.Until("session.execution.succeeded")
	}},
	{Name: "v2/plugin/lifecycle", Setup: v2Recorder, Cold: true, Play: func(p *player) {
		unrecorded(p, "/api/session")
		noteRecords(p)
		awaitPlugins(p, "$WORK/project")
		p.Post("/api/location/reload", "")
		awaitPlugins(p, "$WORK/project")
		awaitPlugins(p, "$WORK/home")
		p.StopServer()
		noteRecords(p)
	}},
	{Name: "v2/plugin/loading", Setup: v2Loading(), Cold: true, Play: func(p *player) {
		awaitPlugins(p, "$WORK/project")
		noteEntry(p, "/api/plugin", `data.#(source.type!="builtin")#`)
		p.StopServer()
		noteRecords(p)
	}},
}

// awaitPlugins loads a location, and waits until it lists its plugins.
func awaitPlugins(p *player, directory string) {
	p.Poll("the list of plugins", func() bool {
		return unrecorded(p, "/api/plugin?location[directory]="+directory).Get("data.0").Exists()
	})
}

// v2Loading has a plugin in each place and of each shape that 2.x loads or refuses.
func v2Loading() *fidelity.Setup {
	good := func(id string) string {
		return pluginSource(`export default { id: "` + id + `", setup: () => (record("` + id + `"), () => record("cleanup", "` + id + `")) };`)
	}
	return withPlugins("plugins", map[string]string{
		"project/.opencode/plugin/found.ts": good("found"), "project/.opencode/plugins/folder/index.js": good("folder"),
		"p/file.js": good("file"), "p/index/index.ts": good("index"), "p/again/index.js": good("index"),
		"p/server/server.js": good("server"), "p/server/index.js": good("not chosen"), "project/relative/index.js": good("relative"),
		"p/main/package.json": `{"main":"lib.js"}`, "p/main/lib.js": good("main"), "p/removed/index.js": good("removed"),
		"p/exports/package.json": `{"name":"e","exports":{".":{"import":"./lib.js"}}}`, "p/exports/lib.js": good("exports"),
		"p/one/index.js":    `export default async () => ({});`,
		"p/no-id/index.js":  `export default { setup() {} };`,
		"p/syntax/index.js": `export default {`,
		"p/throws/index.js": `export default { id: "throws", setup() { throw new Error("boom") } };`,
	},
		"$WORK/p/file.js", "$WORK/p/one", "file://$WORK/p/index", "$WORK/p/again", "$WORK/p/throws", "$WORK/p/server", "./relative",
		"$WORK/p/main", "$WORK/p/exports", "$WORK/p/no-id", "$WORK/p/syntax", "$WORK/p/missing", "$WORK/p/removed", "-removed",
	)
}
