package bunhost_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/tidwall/gjson"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/bunhost"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

// project describes a server with one plugin.
type project struct {
	version string
	// source is plugin/index.ts, which the config names unless there is another.
	source, config string
	files          map[string]string
	// packages gives the project this repository's node_modules.
	packages bool
	steps    []script.Step
	patience time.Duration
}

type world struct {
	*WithT
	*fakeopencode.Server
	t      *testing.T
	line   int
	output *gbytes.Buffer
}

func (p project) start(t *testing.T) *world {
	t.Helper()
	w, dir := &world{WithT: NewWithT(t), t: t, output: gbytes.NewBuffer()}, t.TempDir()
	w.SetDefaultEventuallyTimeout(30 * time.Second)
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		w.Expect(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))).To(Succeed())
	}
	write("plugin/index.ts", p.source)
	for name, text := range p.files {
		write(name, text)
	}
	host := &bunhost.Host{Bun: testtools.Bun(t), Dir: dir, Stdout: w.output, Stderr: w.output, Patience: cmp.Or(p.patience, time.Minute)}
	if p.packages {
		w.Expect(os.Symlink(filepath.Join(testtools.Root(t), "node_modules"), filepath.Join(dir, "node_modules"))).To(Succeed())
	}
	options := fakeopencode.Options{
		Version: p.version, Directory: dir, Discover: host.Discover, Log: w.output,
		Config: cmp.Or(p.config, `{"plugin":["./plugin"]}`), Env: []string{"HOME=" + dir, "npm_config_offline=true"},
	}
	if p.steps != nil {
		options.Script = &script.Script{Rules: []script.Rule{{Steps: p.steps}}}
	}
	var err error
	w.line, _ = fakeopencode.Line(p.version)
	w.Server, err = fakeopencode.Start(options)
	w.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		w.Close()
		host.Close()
		if t.Failed() {
			t.Logf("output:\n%s", w.output.Contents())
		}
	})
	return w
}

func (w *world) do(method, path, body string) gjson.Result {
	w.t.Helper()
	request, _ := http.NewRequestWithContext(w.t.Context(), method, w.URL()+path, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	w.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	w.Expect(response.StatusCode, err).To(BeNumerically("<", 300), "%s", answer)
	return gjson.ParseBytes(answer)
}

// prompt starts a turn in a new session, and returns the session's path.
func (w *world) prompt() string {
	if w.line == 1 {
		session := "/session/" + w.do("POST", "/session", "{}").Get("id").Str
		w.do("POST", session+"/prompt_async", `{"parts":[{"type":"text","text":"hi"}]}`)
		return session
	}
	session := "/api/session/" + w.do("POST", "/api/session", "{}").Get("data.id").Str
	w.do("POST", session+"/prompt", `{"text":"hi"}`)
	return session
}

// first waits for the journal's first entry of a kind.
func (w *world) first(kind control.Kind) (entry control.Entry) {
	w.t.Helper()
	w.Eventually(func() bool {
		journal, _ := w.Journal(w.t.Context(), 0)
		at := slices.IndexFunc(journal, func(e control.Entry) bool { return e.Kind == kind })
		if at >= 0 {
			entry = journal[at]
		}
		return at >= 0
	}).Should(BeTrue(), "no %s in the journal", kind)
	return entry
}

// offered is what the first model call was told of a tool.
func (w *world) offered(name string) gjson.Result {
	return gjson.GetBytes(w.first(control.KindModel).Data, `tools.#(name=="`+name+`")`)
}

func callTool(name, input string) []script.Step {
	return []script.Step{{Tool: &script.ToolCall{Name: name, Input: json.RawMessage(input)}}}
}

func TestZodToolAndRealClient(t *testing.T) {
	w := project{version: fakeopencode.Version1, packages: true, steps: callTool("look", `{"what":"x"}`), source: `
		import { type Plugin, tool } from "@opencode-ai/plugin";
		export const Look: Plugin = async ({ client }) => ({ tool: { look: tool({
			description: "Looks.",
			args: { what: tool.schema.string().describe("the thing"), n: tool.schema.number().default(1) },
			async execute(args, { sessionID }) {
				const { data } = await client.session.get({ path: { id: sessionID } });
				return JSON.stringify([args, data.id === sessionID, client.constructor.name]);
			},
		}) } });`}.start(t)
	w.prompt()
	w.Expect(w.first(control.KindTool).Text).To(Equal(`[{"what":"x"},true,"OpencodeClient"]`))
	w.Expect(w.offered("look").Get("schema").Raw).To(MatchJSON(`{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object",
		"properties":{"what":{"type":"string","description":"the thing"},"n":{"type":"number","default":1}},"required":["what"]}`))
}

func TestStandInClientMatchesTheSDK(t *testing.T) {
	test := exec.CommandContext(t.Context(), testtools.Bun(t), "test", "./testdata/client.test.js")
	test.Env = []string{"HOME=" + t.TempDir()}
	output, err := test.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), "%s", output)
}

func TestEffectPlugin(t *testing.T) {
	w := project{version: fakeopencode.Version2, packages: true, steps: callTool("add", `{"n":2}`), source: `
		import { Agent, Plugin } from "@opencode/plugin/effect";
		import { Effect, Schema, Stream } from "effect";
		export default Plugin.define({ id: "effect", effect: (ctx) => Effect.gen(function* () {
			yield* ctx.storage.set("base", 40);
			yield* ctx.session.hook("context", (call) => Effect.sync(() => call.system.push({ type: "text", text: Agent.ID.make("added") })));
			yield* ctx.tool.transform((tools) => tools.add({
				name: "add", description: "Adds.", options: { codemode: false }, input: Schema.Struct({ n: Schema.Finite }),
				execute: ({ n }) => Effect.map(ctx.storage.get("base"), (base) => ({ content: String(base + n) })),
			}));
			const ends = ctx.event.subscribe({ types: ["session.execution.succeeded"] });
			yield* Effect.forkScoped(Stream.runForEach(ends, (event) => Effect.sync(() => console.log("saw", event.type))));
			yield* Effect.addFinalizer(() => Effect.sync(() => console.log("finalized")));
		}) });`}.start(t)
	w.prompt()
	w.Expect(w.first(control.KindTool).Text).To(Equal("42"))
	w.Expect(w.first(control.KindModel).Text).To(HaveSuffix("\nadded"))
	w.Expect(w.offered("add").Get("schema.properties.n.type").Str).To(Equal("number"))
	w.Eventually(w.output).Should(gbytes.Say("saw session.execution.succeeded"))
	w.Expect(w.Shutdown(t.Context())).To(Succeed())
	w.Eventually(w.output).Should(gbytes.Say("finalized"))
}

func TestMissingPackageSaysHowToGetIt(t *testing.T) {
	w := project{version: fakeopencode.Version2, source: `import "effect";`}.start(t)
	w.do("GET", "/api/model", "")
	w.Expect(w.output).To(gbytes.Say(`effect is not installed beside the plugin \(bun add -d effect@`))
}

func TestPackagePluginComesFromTheProject(t *testing.T) {
	for _, version := range []string{fakeopencode.Version1, fakeopencode.Version2} {
		w := project{version: version, config: `{"plugin":["@org/p@^1.0.0"]}`, files: map[string]string{
			"node_modules/@org/p/package.json": `{"name":"@org/p","version":"1.2.0","main":"lib.js"}`,
			"node_modules/@org/p/lib.js":       `const run = () => console.log("ran"); export default { id: "p", server: run, setup: run };`,
		}}.start(t)
		w.prompt()
		w.Eventually(w.output).Should(gbytes.Say("^ran\n$"))
	}
}

func TestStuckStartIsReported(t *testing.T) {
	for report, p := range map[string]project{
		`start after .*waiting for POST http://\S+/session;`: {version: fakeopencode.Version1, source: `export default ({ client }) => client.session.create();`},
		`start after .*waiting for ctx.session.prompt;`: {version: fakeopencode.Version2, source: `export default { id: "p",
			setup: async ({ session }) => session.prompt({ sessionID: (await session.create()).id, text: "hi" }) };`},
		`import after .*a promise of its own`: {version: fakeopencode.Version2, source: `await new Promise(() => {});`},
	} {
		p.patience = 200 * time.Millisecond
		w := p.start(t)
		go w.Handler().ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), "GET", []string{1: "/session", 2: "/api/model"}[w.line], nil))
		w.Eventually(w.output).Should(gbytes.Say("is stuck in its " + report))
	}
}

func TestAbortReachesTheTool(t *testing.T) {
	w := project{version: fakeopencode.Version1, steps: callTool("wait", "{}"), source: `
		export default async () => ({ tool: { wait: { args: {}, execute: (_, { abort, metadata }) => new Promise(() => {
			abort.onabort = () => console.log("aborted");
			metadata({ title: "waiting" });
		}) } } });`}.start(t)
	session := w.prompt()
	w.Eventually(func() string { return w.do("GET", session+"/message", "").Raw }).Should(ContainSubstring(`"title":"waiting"`))
	w.do("POST", session+"/abort", "")
	w.Eventually(w.output).Should(gbytes.Say("aborted"))
}

func TestToolAsksForPermission(t *testing.T) {
	for reply, outcome := range map[string]control.Outcome{"once": control.Finished, "reject": control.Stopped} {
		w := project{version: fakeopencode.Version1, steps: callTool("risky", "{}"), config: `{"plugin":["./plugin"],"permission":{"risky":"ask"}}`, source: `
			export default async () => ({ tool: { risky: { args: {},
				execute: (_, { ask }) => ask({ permission: "risky", patterns: ["*"], always: [], metadata: {} }).then(() => "allowed") } } });`}.start(t)
		w.prompt()
		pending := func() string { return w.do("GET", "/permission", "").Get("0.id").Str }
		w.Eventually(pending).ShouldNot(BeEmpty())
		w.do("POST", "/permission/"+pending()+"/reply", `{"reply":"`+reply+`"}`)
		w.Expect(w.first(control.KindEnded).Outcome).To(Equal(outcome))
	}
}

func TestLargeTextCrossesTheLinkWhole(t *testing.T) {
	text := strings.Repeat("é€😀\u2028\n", 200_000)
	input, _ := json.Marshal(map[string]string{"text": text})
	w := project{version: fakeopencode.Version1, steps: callTool("echo", string(input)), source: `
		export default async () => ({ tool: { echo: { args: {}, execute: ({ text }) => text } } });`}.start(t)
	w.prompt()
	w.Expect(w.first(control.KindTool).Text).To(Equal(text))
}

func TestBothEndsMayWriteMoreThanAPipeHolds(t *testing.T) {
	w := project{version: fakeopencode.Version1, steps: callTool("loud", "{}"), source: `
		export default async () => ({ event() {}, tool: { loud: { args: {}, execute(_, { metadata }) {
			for (let i = 0; i < 20; i++) metadata({ metadata: { text: String(i).repeat(100_000) } });
			return "done";
		} } } });`}.start(t)
	w.prompt()
	w.Expect(w.first(control.KindTool).Text).To(Equal("done"))
}

func TestTransformsEditBuiltinTools(t *testing.T) {
	w := project{version: fakeopencode.Version2, source: `export default { id: "p", async setup(ctx) {
		await ctx.tool.transform((tools) => {
			tools.remove("webfetch");
			tools.update("shell", (tool) => { tool.description = "Careful." });
		});
		const undone = await ctx.tool.transform((tools) => tools.remove("read"));
		await undone.dispose();
	} };`}.start(t)
	w.prompt()
	w.Expect(w.offered("webfetch").Exists()).To(BeFalse())
	w.Expect(w.offered("read").Exists()).To(BeTrue())
	w.Expect(w.offered("shell").Get("description").Str).To(Equal("Careful."))
}

func TestThrowingTransformDisablesItsPlugin(t *testing.T) {
	w := project{version: fakeopencode.Version2, source: `export default { id: "p", async setup(ctx) {
		await ctx.tool.transform(() => { throw new Error("boom") });
		return () => console.log("cleaned up");
	} };`}.start(t)
	w.Eventually(func() string { return w.do("GET", "/api/plugin", "").Get(`data.#(id=="p").state.error`).Str }).
		Should(HavePrefix("Plugin disabled after tool.transform failed"))
	w.Eventually(func() string { return string(w.output.Contents()) }).Should(And(ContainSubstring("boom"), ContainSubstring("cleaned up")))
}

func TestUnmodelledCallFailsByName(t *testing.T) {
	w := project{version: fakeopencode.Version2, source: `export default { id: "p", async setup(ctx) {
		console.log((await ctx.model.list()).data[0].id, await ctx.worktree.create({}).catch((error) => error.message));
	} };`}.start(t)
	w.prompt()
	w.Eventually(w.output).Should(gbytes.Say("scripted fakeopencode does not model ctx.worktree.create"))
	w.Expect(w.first(control.KindNote).Text).To(ContainSubstring("ctx.worktree.create"))
}

func TestReloadEvaluatesEditedFiles(t *testing.T) {
	w := project{version: fakeopencode.Version2, files: map[string]string{"plugin/word.js": `export default "old";`}, source: `
		import word from "./word.js";
		export default { id: "p", setup() {
			console.log(word, (globalThis.setups = (globalThis.setups ?? 0) + 1));
			return () => Bun.write(import.meta.dir + "/word.js", 'export default "new";');
		} };`}.start(t)
	w.do("GET", "/api/model", "")
	w.do("POST", "/api/location/reload", "")
	w.Eventually(w.output).Should(gbytes.Say("old 1\nnew 2\n"))
}

func TestACallWithoutItsInputReachesNoOtherRoute(t *testing.T) {
	w := project{version: fakeopencode.Version2, source: `export default { id: "p", async setup(ctx) {
		await ctx.session.create(null);
		console.log(await ctx.session.get({}).then(() => "answered", () => "refused"));
	} };`}.start(t)
	w.prompt()
	w.Eventually(w.output).Should(gbytes.Say("refused"))
}
