//go:build live

package cases

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/fixtures/recordings"
	"github.com/seatcheck/seatcheck/internal/fidelity"
	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

// Published plugins do their job on the fake as they do on real OpenCode. Their text is
// not ours to keep, so these cases have no recordings.
func TestLivePublishedPlugins(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	install := exec.CommandContext(t.Context(), "npm", "install", "--prefix", folder, "--ignore-scripts", "--legacy-peer-deps", "--no-audit",
		"opencode-orchestrator@1.7.22", "@tarquinen/opencode-dcp@3.1.14", "@opencode-ai/plugin@1.18.31")
	output, err := install.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	t.Setenv("PATH", filepath.Dir(testtools.Bun(t))+string(os.PathListSeparator)+os.Getenv("PATH"))

	orchestrator := withPlugins("plugin", nil, filepath.Join(folder, "node_modules", "opencode-orchestrator"))
	pruner := withPlugins("plugin", map[string]string{"home/.config/opencode/dcp.json": `{"autoUpdate":false}`},
		filepath.Join(folder, "node_modules", "@tarquinen", "opencode-dcp"))
	// Cold, because these plugins act on events at their own pace: what counts is what the model gets.
	published := []one{
		{Name: "v1/published/orchestrator", Setup: orchestrator, Cold: true, Play: v1Orchestrator},
		{Name: "v1/published/pruner", Setup: pruner, Cold: true, Play: v1Pruner},
		{Name: "v2/published/orchestrator", Setup: orchestrator, Cold: true, Play: v2Orchestrator},
	}
	for i, version := range []string{fakeopencode.Version1, fakeopencode.Version2} {
		report, err := fidelity.Check{
			Real:       &realopencode.Binary{Path: testtools.OpenCode(t, version), Version: version, Line: i + 1},
			Recordings: recordings.Files,
			Catalogue:  slices.Concat(All(), published),
			Select:     func(c one) bool { return strings.Contains(c.Name, "/published/") },
		}.Run(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		if report.WriteText(t.Output()); !report.Passed {
			t.Fail()
		}
	}
}

// noteJob notes what shows that a plugin did its job, so that failing on both sides is no agreement.
func noteJob(p *player, label, got, wanted string) {
	if !strings.Contains(got, wanted) {
		p.Fail("%s is %q, without %q", label, got, wanted)
	}
	p.Note(label, got)
}

const delegation = `{"agent":"Worker","description":"greet","prompt":"say hello","background":true}`

// The orchestrator adds agents, commands and tools, and hands a task to a session of its own.
func v1Orchestrator(p *player) {
	noteJob(p, "agents", unrecorded(p, "/agent").Get("#.name").Raw, "Commander")
	noteJob(p, "commands", unrecorded(p, "/command").Get(`#(source=="command")#.name`).Raw, "task")
	s := v1Open(p)
	p.Reply(call("list_tasks", object{}))
	s.post("/message", v1Prompt("list them", `"agent":"Commander"`))
	noteDelegation(p, `#(parentID)#.id`, `#.parts|@flatten|#(type=="text")#.text`, "/session", func() {
		p.Reply(step{Tool: &script.ToolCall{Name: "delegate_task", Input: json.RawMessage(delegation)}})
		s.send(v1Prompt("delegate", `"agent":"Commander"`))
	})
}

func v2Orchestrator(p *player) {
	awaitPlugins(p, "$WORK/project")
	noteJob(p, "commands", unrecorded(p, "/api/command").Get("data.#.name").Raw, "task")
	id := p.Post("/api/session", `{"title":"t"}`).Text("data.id")
	p.Reply(call("execute", object{"code": "return tools.list_tasks({})"}))
	p.Post("/api/session/"+id+"/command", `{"name":"plan","text":"a picnic"}`)
	p.Post("/api/experimental/session/"+id+"/wait", "")
	noteDelegation(p, `data.#(title!="t")#.id`, `data.#.[text,content.0.text]|@flatten`, "/api/session", func() {
		p.Reply(call("execute", object{"code": "return tools.delegate_task(" + delegation + ")"}))
		p.Post("/api/session/"+id+"/prompt", `{"text":"delegate"}`)
	})
}

// noteDelegation notes the texts of the worker's session before its first answer. Its model call
// runs beside the delegating session's, so both are off the record.
func noteDelegation(p *player, workers, texts, sessions string, delegate func()) {
	var conversation string
	p.Unrecorded(func() {
		delegate()
		p.Poll("the worker's answer", func() bool {
			for _, worker := range p.Get(sessions).Get(workers).Array() {
				said := fmt.Sprintf("%q", p.Get(sessions+"/"+worker.Str+"/message?order=asc").Get(texts).Value())
				if before, _, answered := strings.Cut(said, `"done"`); answered {
					conversation = before
					return true
				}
			}
			return false
		})
		p.StopServer()
	})
	noteJob(p, "delegation", conversation, "say hello")
}

// The pruner tags messages for the model, and then replaces a range of them with the model's summary.
func v1Pruner(p *player) {
	s := v1Open(p)
	s.post("/message", v1Prompt("first question"))
	s.post("/message", v1Prompt("second question"))
	p.Reply(call("compress", object{"topic": "start", "content": []object{{"startId": "m0001", "endId": "m0002", "summary": "we began"}}}))
	s.post("/message", v1Prompt("compress"))
	s.post("/message", v1Prompt("go on"))
	noteJob(p, "compression", unrecorded(p, s.path+"/message").Text(`#.parts|@flatten|#(tool=="compress").state.output`), "Compressed 2 messages")
}
