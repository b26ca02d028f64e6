package settings

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

const sampleAgentFile = `---
# The reviewer.
name: 007
role: reviewer
tags: go, review
subscribe: &read
  - general
  - team.>
allowPublish: *read
quiet: [general]
muted:
variant: 1.10
launchOptions:
  temperature: 0.5
mode: primary
rule: strict
host: elsewhere
---

Be brief.
---
Be kind.
`

func TestAgentFileAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"clean":       sampleAgentFile,
		"windows":     "\ufeff" + strings.ReplaceAll(sampleAgentFile, "\n", "\r\n"),
		"classic Mac": strings.ReplaceAll(sampleAgentFile, "\n", "\r"),
		"blank lines": "\n \n" + strings.Replace(sampleAgentFile, "---", "--- ", 2),
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			loaded := mustLoad(t, "COTAL_NAME=", "COTAL_AGENT_FILE="+write(t, t.TempDir(), "a.md", text))

			g.Expect(loaded.Identity.Name).To(Equal("007"))
			g.Expect(loaded.Identity.Tags).To(HaveExactElements("go", "review"))
			g.Expect(loaded.Identity.Meta).To(Equal(map[string]string{"mode": "primary", "rule": "strict"}))
			g.Expect(loaded.Channels.AllowPublish).To(HaveExactElements("general", "team.>"))
			g.Expect(loaded.Channels.Quiet).To(HaveExactElements("general"))
			g.Expect(loaded.OpenCode.Variant).To(Equal("1.10"))
			g.Expect(loaded.OpenCode.LaunchOptions).To(Equal(map[string]any{"temperature": 0.5}))
			g.Expect(loaded.Persona).To(Equal("Be brief.\n---\nBe kind."))
		})
	}
}

func TestLaunchOptionsKeepTheirOrder(t *testing.T) {
	g := NewWithT(t)
	file, err := parseAgentFile("a.md", `---
name: ada
launchOptions:
  permission:
    read: allow
    bash: &rules {"rm *": deny, "*": ask}
    "*": deny
  stops: [*rules, {}]
---
`)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Marshal(file.launchOptions)).To(BeEquivalentTo(
		`{"permission":{"read":"allow","bash":{"rm *":"deny","*":"ask"},"*":"deny"},"stops":[{"rm *":"deny","*":"ask"},{}]}`))
}

func TestAgentFileMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"name: ada\n":                                        "a.md:1: an agent file starts with a line of ---",
		"---\nname: ada\n":                                   "the settings never end",
		"---\nrole: dev\n---\n":                              "a.md:2:1: the agent has no name",
		"---\n# none\n---\npersona":                          "a.md:1: the agent has no name",
		"---\nsubscribe: >\nname: a\n---\n":                  `a.md:2: subscribe: to YAML a bare > is empty text`,
		"---\nada\n---\n":                                    "a.md:2:1: expected lines like",
		"---\nName: ada\n---\n":                              "a.md:2: Name: unknown key; did you mean name?",
		"---\nname: a\nmodl: p/m\n---\n":                     "a.md:3: modl: unknown key; did you mean model?",
		"---\nname: a\nallow_publish: [x]\n---\n":            "did you mean allowPublish?",
		"---\nname: a\nskills: [x]\n---\n":                   "a.md:3: skills: unknown key; only tags,",
		"---\nname: a\nchannels: [x]\n---\n":                 "use subscribe",
		"---\nname: a\npublish: [x]\n---\n":                  "use allowPublish",
		"---\nname: a\nmcpServers: {x: {}}\n---\n":           "tool sharing is not supported",
		"---\nname: [a, b]\n---\n":                           "a.md:2: name: expected one value",
		"---\nname: a\nquiet:\n  - #general\n---\n":          "a.md:4: quiet: to YAML #general starts a comment",
		"---\nname: a\nsubscribe: #team\n---\n":              "a.md:3: subscribe: to YAML #team starts a comment",
		"---\r\nname: a\r\nsubscribe: [a, #team]\r\n---\r\n": "a.md:3: subscribe: to YAML #team starts",
		"---\nname: a\nsubscribe: a #team #ops\n---\n":       "to YAML #team starts",
		"---\nname: a\nrole: #dev\n---\n":                    "a.md:3: role: to YAML #dev starts",
		"---\nname: a\nsubscribe: '#team'\n---\n":            "write team, without the #",
		"---\nname: a\nquiet:\n  -\n---\n":                   "a.md:3: quiet: expected a list of words",
		"---\nname: a\nlaunchOptions: fast\n---\n":           "expected a map",
		"---\nname: a\nname: b\n---\n":                       "a.md:3:1:",
		"---\nname: a\n\nrole: two words\n---\npersona":      "a.md:4: role: \"two words\" is not a role",
	} {
		_, err := load(t, "COTAL_AGENT_FILE="+write(t, t.TempDir(), "a.md", text))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), text)
	}
}

func TestCommentsStayComments(t *testing.T) {
	file, err := parseAgentFile("a.md", `---
name: ada #she
#role: dev
muted: # none, #really
description: "for #team, #ops"
tags: [a] #note
subscribe:
  #- old
  - team # not #ops
---
`)
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(file.fields["subscribe"].text).To(Equal("team"))
}

func TestAgentFileKeepsWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-zA-Z0-9][a-zA-Z0-9 :#.-]{0,20}[a-z0-9]`).Draw(t, "name")
		channels := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z0-9]{1,5}(\.[a-z*]){0,2}`), 1, 5, rapid.ID).Draw(t, "channels")
		persona := rapid.StringMatching(`(---\n|name: x\n|[a-z ]+\n)*`).Draw(t, "persona")
		front, _ := yaml.Marshal(map[string]any{"name": name, "subscribe": channels})

		g := NewWithT(t)
		file, err := parseAgentFile("a.md", "---\n"+string(front)+"---\n"+persona)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(file.fields["name"].text).To(Equal(name))
		g.Expect(file.fields["subscribe"].items()).To(Equal(channels))
		g.Expect(file.persona).To(Equal(strings.TrimSpace(persona)))
	})
}

func FuzzAgentFile(f *testing.F) {
	f.Add(sampleAgentFile)
	f.Add("---\n<<: {name: a}\n? tags\n: [1]\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parseAgentFile("a.md", text)
		if err == nil && file.fields["name"].blank() {
			t.Error("a file without a name was accepted")
		}
		if err != nil && !strings.HasPrefix(err.Error(), "a.md") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func FuzzLink(f *testing.F) {
	f.Add("cotals://user:pass@[::1]:4443/team?channel=a,b")
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := parseLink(value{text: text, origin: "COTAL_LINK"}); err == nil && strings.Contains(parsed.server.text, "@") {
			t.Errorf("the login stayed in %q", parsed.server.text)
		}
	})
}
