package config

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

// tree writes files under a new folder, and is a source for its subfolder "top/repo/sub".
func tree(t *testing.T, line int, files map[string]string, env ...string) Source {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		NewWithT(t).Expect(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))).To(Succeed())
	}
	for i := range env {
		env[i] = strings.ReplaceAll(env[i], "$ROOT", root)
	}
	return Source{Line: line, Directory: root + "/top/repo/sub", Env: append(env, "HOME="+root+"/home"), Files: true}
}

func inline(line int, content string) (*Config, error) {
	return Load(Source{Line: line, Directory: "/project", Env: []string{inlineName + "=" + content}})
}

func TestDocumentsApplyInTheLinesOrder(t *testing.T) {
	files := map[string]string{"top/repo/.git/HEAD": ""}
	for _, name := range []string{
		"home/.config/opencode/opencode.json", "home/.opencode/opencode.json", "explicit.json", "top/opencode.json",
		"top/repo/opencode.json", "top/repo/.opencode/opencode.json",
		"top/repo/sub/opencode.json", "top/repo/sub/opencode.jsonc", "top/repo/sub/.opencode/opencode.json",
	} {
		files[name] = `{"permission": {"` + name + `": "ask"}}`
	}
	for line, want := range map[int]string{
		1: `home/.config/opencode/opencode.json explicit.json top/repo/opencode.json top/repo/sub/opencode.json
			top/repo/sub/opencode.jsonc top/repo/sub/.opencode/opencode.json top/repo/.opencode/opencode.json
			home/.opencode/opencode.json inline`,
		2: `home/.config/opencode/opencode.json explicit.json top/opencode.json top/repo/opencode.json top/repo/sub/opencode.json
			top/repo/sub/opencode.jsonc top/repo/.opencode/opencode.json top/repo/sub/.opencode/opencode.json inline`,
	} {
		g := NewWithT(t)
		source := tree(t, line, files, "OPENCODE_CONFIG=$ROOT/explicit.json", inlineName+`={"permission":{"inline":"ask"}}`)
		config, err := Load(source)
		g.Expect(err).NotTo(HaveOccurred())
		var order []string
		for _, rule := range config.Permissions {
			order = append(order, rule.Action)
		}
		g.Expect(order).To(Equal(strings.Fields(want)), "line %d", line)

		source.Files = false
		config, _ = Load(source)
		g.Expect(config.Permissions).To(HaveLen(2), "only what the environment names")
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, line := range []int{1, 2} {
		g := NewWithT(t)
		source := tree(t, line, map[string]string{
			"top/repo/sub/opencode.json":  "\ufeff{ // {file:gone}\r\n\"model\": \"{env:PROVIDER}/{file:./name}\",\r\n} // end",
			"top/repo/sub/opencode.jsonc": "",
			"top/repo/sub/name":           "m\"1\n",
			"top/repo/sub/gone":           "",
			"top/repo/sub/.opencode/agents/team/review.md": "---\r\ndescription: Use when: asked\r\nmode: subagent\r\n" +
				"tools:\r\n  write: false\r\n---\r\nYou review.\r\n",
			"top/repo/sub/.opencode/command/go.md": "Do $ARGUMENTS",
		}, "PROVIDER=mock")
		config, err := Load(source)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(config.Model).To(Equal(ModelRef{Provider: "mock", ID: `m"1`}))
		g.Expect(config.Commands).To(Equal([]Command{{Name: "go", Template: "Do $ARGUMENTS"}}))
		g.Expect(config.Agents).To(HaveLen(1))
		config.Agents[0].JSON = nil
		g.Expect(config.Agents[0]).To(Equal(Agent{
			Name: "team/review", Description: "Use when: asked", Mode: "subagent", Prompt: "You review.",
			Permissions: []Rule{{"edit", "*", "deny"}},
		}))
	}
}

func TestMalformedDocuments(t *testing.T) {
	for content, want := range map[string]string{
		"{\n \"a\" 1}":                   "OPENCODE_CONFIG_CONTENT:2:6: invalid character '1' after object name",
		"[1]":                            "$: Expected Config, got [1]",
		`{"agent":{"a":{"mode":"x"}}}`:   `$.agent.a.mode: Expected "subagent" | "primary" | "all", got "x"`,
		`{"command":{"c":{}}}`:           "$.command.c.template: Missing key",
		`{"permissions":[]}`:             "V2 permissions are not supported",
		`{"username":"{file:/nowhere}"}`: "/nowhere does not exist",
		strings.Repeat("[", 10*maxDepth): "nested deeper than",
	} {
		g := NewWithT(t)
		_, err := inline(1, content)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		g.Expect(err).To(BeAssignableToTypeOf(&Error{}))
		g.Expect(inline(2, content)).To(HaveField("Agents", BeEmpty()), "2.x runs on without it")
	}
}

func TestLineTwoKeepsTheSoundPartsOfADocument(t *testing.T) {
	g := NewWithT(t)
	config, _ := inline(2, `{"model":3,"username":"u","agent":{"bad":{"mode":"x"},"good":{"prompt":"p"}},"permission":{"bash":"ask"}}`)
	g.Expect(config.JSON).To(MatchJSON(`[{"type":"document","info":{"username":"u","agents":{"good":{"system":"p"}},
		"permissions":[{"action":"shell","resource":"*","effect":"ask"}]}}]`))
	config, _ = inline(2, "{")
	g.Expect(config.Ignored).To(HaveLen(1))
}

func TestOnlyEnabledProvidersAreListed(t *testing.T) {
	for _, line := range []int{1, 2} {
		config, err := inline(line, `{"enabled_providers":["a","b"],"disabled_providers":["b"],"provider":{"a":{"models":{"m":{}}},"b":{},"c":{}}}`)
		NewWithT(t).Expect(config, err).To(HaveField("Providers", HaveExactElements(And(HaveField("ID", "a"), HaveField("Models", HaveLen(1))))))
	}
}

func TestReferencesAreBounded(t *testing.T) {
	g := NewWithT(t)
	source := Source{Line: 1, Env: []string{
		"MIB=" + strings.Repeat("x", 1<<20),
		inlineName + `={"shell":"` + strings.Repeat("{env:MIB}", 17) + `"}`,
	}}
	g.Expect(Load(source)).Error().To(MatchError(ContainSubstring("more than the limit of 16 MiB")))
	source.Line = 2
	g.Expect(Load(source)).To(HaveField("Ignored", HaveLen(1)))
}

func TestFrontMatterOfCommentsAloneKeepsItsAgent(t *testing.T) {
	source := tree(t, 2, map[string]string{"top/repo/sub/.opencode/agents/a.md": "---\n# mode: all\n---\nBe brief."})
	NewWithT(t).Expect(Load(source)).To(HaveField("Agents", HaveExactElements(HaveField("Prompt", "Be brief."))))
}

func TestPluginLists(t *testing.T) {
	g := NewWithT(t)
	files := map[string]string{
		"top/repo/sub/opencode.json":               `{"plugin":["pkg@1.0.0", ["./a", {"x":1}]]}`,
		"top/repo/sub/.opencode/plugins/found.ts":  "",
		"top/repo/sub/.opencode/plugins/dir/x.txt": "",
	}
	source := tree(t, 1, files, inlineName+`={"plugin":["./b.js","pkg@2.0.0"],"plugins":["/ignored"]}`)
	g.Expect(Load(source)).To(HaveField("Plugins", []Plugin{
		{Spec: "file://" + source.Directory + "/a", Options: json.RawMessage(`{"x":1}`)},
		{Spec: "file://" + source.Directory + "/.opencode/plugins/found.ts"},
		{Spec: "./b.js"},
		{Spec: "pkg@2.0.0"},
	}))
	source = tree(t, 2, files, inlineName+`={"plugins":["file:///b","-id"]}`)
	g.Expect(Load(source)).To(HaveField("Plugins", []Plugin{
		{Spec: source.Directory + "/.opencode/plugins/dir", Discovered: true},
		{Spec: source.Directory + "/.opencode/plugins/found.ts", Discovered: true},
		{Spec: "pkg@1.0.0"},
		{Spec: source.Directory + "/a", Options: json.RawMessage(`{"x":1}`)},
		{Spec: "/b"},
		{Spec: "-id"},
	}))
}

func TestEditedAndPatched(t *testing.T) {
	g := NewWithT(t)
	config, err := Load(Source{Line: 1, Patches: []json.RawMessage{[]byte(`{"model":"a/b","plugin":["p"]}`)}})
	g.Expect(config, err).To(HaveField("Model.ID", "b"))
	edited, err := config.Edited([]byte(`{"command":{"c":{"template":"t"}}}`))
	g.Expect(edited, err).To(And(HaveField("Commands", HaveLen(1)), HaveField("Plugins", HaveLen(1))))
}

// anyJSON draws documents from the keys that the loader treats specially, with values of every kind.
func anyJSON(depth int) *rapid.Generator[any] {
	words := rapid.SampledFrom(strings.Fields(`model small_model agent agents mode command commands template provider providers
		models variants options permission permissions tools plugin plugins instructions mcp servers type skills autoupdate
		enabled_providers cost ask allow primary a/b#c`))
	scalar := rapid.OneOf(words.AsAny(), rapid.Bool().AsAny(), rapid.Int().AsAny(), rapid.Just[any](nil))
	if depth == 0 {
		return scalar
	}
	inner := anyJSON(depth - 1)
	members := rapid.MapOfN(words, inner, 0, 4).AsAny()
	return rapid.OneOf(scalar, members, members, rapid.SliceOfN(inner, 0, 3).AsAny())
}

// checkLoad holds for any text: a config is JSON, a refusal is an *Error, and 2.x never refuses.
func checkLoad(g Gomega, text string) {
	for _, line := range []int{1, 2} {
		config, err := inline(line, text)
		if err != nil {
			g.Expect(line).To(Equal(1))
			g.Expect(err).To(BeAssignableToTypeOf(&Error{}))
			continue
		}
		g.Expect(json.Valid(config.JSON)).To(BeTrue())
	}
}

func TestAnyDocumentLoadsOrIsRefused(t *testing.T) {
	documents := anyJSON(4)
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		text, _ := json.Marshal(map[string]any{"root": documents.Draw(t, "document")})
		parsed, err := parse("drawn", string(text))
		g.Expect(encode(parsed), err).To(MatchJSON(text))
		checkLoad(g, string(encode(parsed.get("root"))))
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(`{"model":"a/b","plugin":[["./p",{}]],"agent":{"a":{"tools":{"bash":false}}},/* c */}`)
	f.Add(`{"provider":{"p":{"models":{"m":{"cost":{},"variants":{"v":{}}}}}},"mcp":{"s":{"type":"local"}}} //`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "{file:") {
			t.Skip("it would read this machine's files")
		}
		checkLoad(NewWithT(t), text)
	})
}

func FuzzFrontMatter(f *testing.F) {
	f.Add("\ndescription: Use when: asked\ntemperature: .5\ntools: &t {bash: false}\n1: [*t, ~, 2001-01-01]")
	f.Fuzz(func(t *testing.T, head string) {
		if encoded := encode(frontMatter("a.md", head)); !json.Valid(encoded) {
			t.Errorf("it is not JSON: %s", encoded)
		}
	})
}
