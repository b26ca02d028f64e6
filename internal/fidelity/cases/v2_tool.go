package cases

import (
	"net/http"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/fidelity"
)

const v2Asks = `{"title":"t","permissions":[{"action":"shell","resource":"*","effect":"ask"}]}`

// v2Asked is a case in which the model's command needs the user's permission.
func v2Asked(name, command string, answer func(s v2Session, route string)) one {
	return one{Name: "v2/permission/" + name, Play: func(p *player) {
		s := v2Create(p, v2Asks)
		p.Reply(step{Shell: command})
		s.send("hi")
		answer(s, "/permission/"+s.until("permission.asked").Text("data.id"))
		s.settle()
		s.get("/permission")
		s.transcript()
		s.get("")
	}}
}

func v2Replying(body string) func(v2Session, string) {
	return func(s v2Session, route string) { s.refuse(route+"/reply", body, body) }
}

// v2Environment has the model show the variables that tell environments apart.
var v2Environment = step{Shell: `echo "$A|$B|${HOME:+home}|${OPENCODE_SERVER_PASSWORD:+password}|$TERM|$AGENT|$AI_AGENT|$OPENCODE|$OPENCODE_TERMINAL|$OPENCODE_SESSION_ID"`}

var v2Child = step{Subagent: &script.Subagent{Prompt: "child"}}

var v2ToolCases = []one{
	v2Turn("tool/shell", []step{{Shell: "echo hi"}}),
	v2Turn("tool/shell-exit", []step{{Shell: "echo no >&2; exit 3"}}, []step{{Shell: "exit 1"}}, []step{{Shell: "true"}}),
	v2Turn("tool/shell-options", []step{call("shell", object{"command": "pwd", "workdir": "."})}, []step{call("shell", object{"command": "sleep 120", "timeout": 50})}),
	racing(v2Turn("tool/after-text", []step{{Reasoning: "think"}, say("first"), {Shell: "true"}}), v2Deltas...),
	v2Turn("tool/two-calls", []step{call("nope", object{}), {Shell: "true", Parallel: true}}),
	v2Turn("tool/shell-repaired", []step{call("shell", object{"command": "true", "timeout": "500000", "workdir": nil, "description": "d"})}),
	v2Turn("tool/shell-no-directory", []step{call("shell", object{"command": "true", "workdir": "missing"})}),
	v2Turn("tool/unknown", []step{call("nope", object{})}),
	v2Turn("tool/bad-arguments", []step{call("shell", object{})}, []step{call("shell", object{"command": object{}})}),
	v2Turn("tool/subagent", []step{v2Child}, []step{say("from the child")}),
	v2Turn("tool/subagent-fails", []step{v2Child}, []step{fail(401)}),
	v2Turn("tool/subagent-refused",
		[]step{{Subagent: &script.Subagent{Prompt: "x", Agent: "nope"}}}, []step{{Subagent: &script.Subagent{Prompt: "x", Agent: "build"}}}),

	v2Asked("once", "echo hi && git --version >/dev/null | cat", func(s v2Session, route string) {
		s.get("/permission")
		s.get(route)
		s.Get("/api/permission/request")
		s.refuse(route+"/reply", `{}`, `{"decision":"maybe"}`)
		v2Replying(`{"decision":"once"}`)(s, route)
		s.get(route)
		s.get("/permission/nope")
	}),
	v2Asked("reject", "echo hi", v2Replying(`{"decision":"reject"}`)),
	v2Asked("correct", "echo hi", v2Replying(`{"decision":"reject","message":"use ls"}`)),
	v2Asked("interrupt", "echo hi", func(s v2Session, _ string) { s.post("/interrupt", "") }),
}

var v2Permissions = []one{
	{Name: "v2/permission/denied", Play: func(p *player) {
		for _, resource := range []string{"*", "rm *"} {
			p.Reply(step{Shell: "rm nothing"})
			v2Create(p, `{"title":"t","permissions":[{"action":"shell","resource":"`+resource+`","effect":"deny"}]}`).ask("hi")
		}
	}},
	{Name: "v2/permission/saved", Play: func(p *player) {
		s, saved := v2Create(p, v2Asks), "/api/permission/saved"
		s.post("/permission", `{"id":"per_a","action":"shell","resources":["ls"],"save":["ls *","pwd *"],"metadata":{"k":1}}`)
		s.post("/permission", `{"id":"per_b","action":"shell","resources":["pwd"],"source":{"type":"tool","messageID":"m","id":"c"}}`)
		s.post("/permission/per_a/reply", `{"decision":"always"}`)
		s.post("/permission", `{"action":"shell","resources":["ls -l"]}`)
		p.Get(saved + "?projectID=nope")
		list := unrecorded(p, saved)
		ls, pwd := saved+"/"+list.Text(`data.#(resource=="ls *").id`), saved+"/"+list.Text(`data.#(resource=="pwd *").id`)
		p.Do(http.MethodPatch, ls, `{"resource":"pwd *"}`)
		p.Do(http.MethodPatch, ls, `{"action":"read"}`)
		p.Do(http.MethodDelete, pwd, "")
		p.Do(http.MethodDelete, pwd, "")
		p.Do(http.MethodPatch, pwd, `{}`)
		p.Get(saved)
		p.Do(http.MethodDelete, ls, "")
	}},
	{Name: "v2/permission/create", Play: func(p *player) {
		s := v2Open(p)
		s.refuse("/permission", `{"action":"read","resources":["a"]}`, `{"action":"edit","resources":["a"],"agent":"explore"}`,
			`{"action":"read","resources":["a"],"agent":"nope"}`, `{"action":"read"}`, `{"action":"read","resources":[1]}`,
			`{"id":"per_a","action":"read","resources":["a.env"]}`, `{"id":"per_a","action":"read","resources":["a.env"]}`,
			`{"id":"per_b","action":"read","resources":["b.env"]}`)
		s.post("/permission/per_a/reply", `{"decision":"reject"}`)
		s.get("/permission")
	}},
}

var v2Shells = []one{
	{Name: "v2/environment/replaces", Play: func(p *player) {
		s := v2Open(p)
		for _, variables := range []string{``, `{"A":"1"}`, `{"B":"2","TERM":"mine","AI_AGENT":"mine","OPENCODE_SESSION_ID":"mine"}`, `{}`} {
			if variables != "" {
				s.put("/environment", `{"variables":`+variables+`}`)
			}
			p.Reply(v2Environment)
			s.ask("show")
		}
	}},
	{Name: "v2/environment/not-inherited", Play: func(p *player) {
		s := v2With(p, "one")
		s.put("/environment", `{"variables":{"A":"1"}}`)
		for _, other := range []v2Session{v2Create(p, `{"title":"c","parentID":"`+s.id+`"}`), {p, s.post("/fork", `{}`).Text("data.id")}} {
			p.Reply(v2Environment)
			other.ask("show")
		}
	}},
	{Name: "v2/environment/refused", Play: func(p *player) {
		s := v2Open(p)
		for _, body := range []string{`{"variables":{"A":1}}`, `{"variables":{"A":null}}`, `{}`, `{"variables":[]}`} {
			s.put("/environment", body)
		}
		s.put("X/environment", `{"variables":{}}`)
		s.get("/environment")
	}},
	{Name: "v2/tool/shell-output", Play: func(p *player) {
		s := v2Open(p)
		s.refuse("/shell", `{"command":"echo hello"}`)
		output := "/api/shell/" + s.get("/inbox").Get("data.0.payload.metadata.shellID").String() + "/output"
		for _, query := range []string{"", "?cursor=1&limit=2", "?cursor=99"} {
			p.Get(output + query)
		}
		p.Get("/api/shell/sh_nope/output")
	}},
	{Name: "v2/tool/user-shell", Play: func(p *player) {
		s := v2Open(p)
		s.put("/environment", `{"variables":{"A":"1"}}`)
		s.refuse("/shell", `{"command":"echo $A$AGENT","id":"msg_shell"}`, `{"command":"exit 2"}`, `{}`)
		s.get("/inbox")
		s.ask("hi")
		s.transcript()
	}},
}

const v2Fields = `[{"key":"name","type":"string","required":true,"minLength":2,"pattern":"^a"},{"key":"more","type":"boolean"},
	{"key":"count","type":"integer","minimum":1,"when":[{"key":"more","op":"eq","value":true}]},
	{"key":"tags","type":"multiselect","maxItems":1,"options":[{"value":"x","label":"X"},{"value":"y","label":"Y"}]}]`

// v2Question is a case in which the model asks the user.
func v2Question(name string, answer func(s v2Session, route string)) one {
	return one{Name: "v2/form/" + name, Play: func(p *player) {
		s := v2Open(p)
		p.Reply(call("question", object{"questions": []object{
			{"question": "Which?", "header": "Pick", "options": []object{{"label": "a", "description": "the first"}}},
			{"question": "More?", "header": "Many", "multiple": true, "options": []object{}},
		}}))
		s.send("hi")
		answer(s, "/form/"+p.Until("form.created").Text("data.form.id"))
		s.settle()
		s.get("/form")
	}}
}

var v2Forms = []one{
	{Name: "v2/form/reply", Alone: true, Play: func(p *player) {
		s, form := v2Open(p), `{"id":"frm_a","title":"T","metadata":{"k":1},"fields":`+v2Fields+`}`
		s.refuse("/form", form, form)
		s.get("/form")
		p.Get("/api/form")
		v2Open(p).get("/form/frm_a")
		for _, answer := range []string{
			`{}`, `{"x":1}`, `{"name":1}`, `{"name":"a"}`, `{"name":"bb"}`, `{"name":"ab","more":1}`, `{"name":"ab","count":1}`,
			`{"name":"ab","more":true,"count":0}`, `{"name":"ab","more":true,"count":1.5}`, `{"name":"ab","tags":["z"]}`,
			`{"name":"ab","tags":["x","y"]}`, `{"name":"ab","tags":["x"]}`, `{"name":"ab"}`,
		} {
			s.post("/form/frm_a/reply", `{"answer":`+answer+`}`)
		}
		s.get("/form/frm_a")
	}},
	{Name: "v2/form/cancel", Play: func(p *player) {
		s := v2Open(p)
		s.refuse("/form", `{"title":"T","fields":[]}`, `{"title":"T","fields":[{"key":"a","type":"boolean"},{"key":"a","type":"boolean"}]}`,
			`{"title":"T","fields":[{"key":"a","type":"boolean","when":[{"key":"b","op":"eq","value":1}]}]}`)
		route := "/form/" + s.post("/form", `{"title":"T","fields":`+v2Fields+`}`).Text("data.id")
		s.remove(route + "?message=no")
		s.remove(route)
		s.get(route)
		s.get("/form/nope")
	}},
	{Name: "v2/form/global", Play: func(p *player) {
		s := v2Session{p, "global"}
		route := "/form/" + s.post("/form", `{"title":"T","fields":[{"key":"a","type":"external","url":"u"},{"key":"b","type":"string","format":"date"}]}`).Text("data.id")
		s.get("/form")
		s.refuse(route+"/reply", `{}`, `{"answer":[]}`, `{"answer":{}}`, `{"answer":{"a":true,"b":"2020-02-30"}}`, `{"answer":{"a":true}}`)
	}},
	v2Question("interrupted", func(s v2Session, _ string) { s.post("/interrupt", "") }),
	v2Question("answered", func(s v2Session, route string) { s.post(route+"/reply", `{"answer":{"q0":"a"}}`) }),
	v2Question("dismissed", func(s v2Session, route string) { s.remove(route) }),
	v2Question("declined", func(s v2Session, route string) { s.remove(route + "?message=later") }),
}

// v2Configured is a configuration with agents, commands and models of its own.
var v2Configured = &fidelity.Setup{Config: object{
	"permissions": []object{{"action": "shell", "resource": "rm *", "effect": "ask"}},
	"agents": object{
		"mine":    object{"description": "d", "system": "MARK_MINE", "model": "mock/m2#high", "permissions": []object{{"action": "read", "resource": "*", "effect": "deny"}}},
		"build":   object{"color": "#ff0000"},
		"explore": object{"disabled": true},
	},
	"commands": object{
		"hello":  object{"template": "say $ARGUMENTS", "description": "d"},
		"pair":   object{"template": "$2 and $1", "agent": "mine"},
		"bare":   object{"template": "plain"},
		"helper": object{"template": "help", "subagent": true},
	},
}}
