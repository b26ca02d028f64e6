package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
	. "github.com/onsi/gomega"
)

const testUID = "COTAL_LIFECYCLE_UID=abcdefghijklmnopqrstuvwxyz"

// load launches with the least that a seat needs, plus variables and flags.
func load(tb testing.TB, more ...string) (*Settings, error) {
	tb.Helper()
	env := []string{"COTAL_NAME=ada", "COTAL_OPENCODE_HOME=/data", "COTAL_WORKSPACE_ROOT=/work"}
	var args []string
	for _, entry := range more {
		if strings.HasPrefix(entry, "--") {
			args = append(args, entry)
		} else {
			env = append(env, entry)
		}
	}
	flags, err := ParseFlags(args)
	if err != nil {
		tb.Fatal(err)
	}
	return Load(env, flags)
}

func mustLoad(tb testing.TB, more ...string) *Settings {
	tb.Helper()
	loaded, err := load(tb, more...)
	if err != nil {
		tb.Fatal(err)
	}
	return loaded
}

func write(tb testing.TB, dir, name, text string) string {
	tb.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func TestDefaults(t *testing.T) {
	g := NewWithT(t)
	loaded := mustLoad(t)

	g.Expect(loaded.Identity.Space).To(Equal("demo"))
	g.Expect(loaded.Identity.Principal()).To(MatchRegexp(`^local\.[0-9a-f]{32}$`))
	g.Expect(loaded.Identity.UID).To(MatchRegexp(`^[0-9a-f]{32}$`))
	g.Expect(loaded.Broker).To(Equal(Broker{Servers: "nats://127.0.0.1:4222"}))
	g.Expect(loaded.Channels).To(BeZero())
	g.Expect(loaded.Events).To(Equal(Events{Enabled: true, Root: "/work"}))
	g.Expect(loaded.OpenCode.Binary).To(Equal("opencode"))
	g.Expect(loaded.OpenCode.Dir).To(Equal("/data/.cotal/opencode/ada"))
	g.Expect(loaded.OpenCode.Password).To(MatchRegexp(`^[0-9a-f]{48}$`))
	g.Expect(loaded.OpenCode.Password).NotTo(Equal(mustLoad(t).OpenCode.Password))
}

func TestPrecedence(t *testing.T) {
	g := NewWithT(t)
	link := "COTAL_LINK=cotals://sam:p%40ss@broker/my%20team?channel=a,b"
	file := "COTAL_AGENT_FILE=" + write(t, t.TempDir(), "ada.md", "---\nname: eve\nsubscribe: [c]\nmodel: p/file\n---\n")

	fromLink := mustLoad(t, link)
	g.Expect(fromLink.Broker).To(Equal(Broker{Servers: "nats://broker:4222", TLS: true, User: "sam", Password: "p@ss"}))
	g.Expect(fromLink.Identity.Space).To(Equal("my_team"))
	g.Expect(fromLink.Channels.Subscribe).To(HaveExactElements("a", "b"))
	g.Expect(fromLink.Channels.AllowSubscribe).To(HaveExactElements("a", "b"))

	fromFile := mustLoad(t, link, file, "COTAL_NAME= ")
	g.Expect(fromFile.Identity.Name).To(Equal("eve"))
	g.Expect(fromFile.Channels.Subscribe).To(HaveExactElements("c"))

	fromVariables := mustLoad(t, link, file, "COTAL_SUBSCRIBE=", "COTAL_MODEL=p/env", "COTAL_TOKEN=t", "COTAL_TLS=No")
	g.Expect(fromVariables.Channels.Subscribe).To(BeEmpty())
	g.Expect(fromVariables.OpenCode.Model).To(Equal("p/env"))
	g.Expect(fromVariables.Broker).To(Equal(Broker{Servers: "nats://broker:4222", Token: "t"}))

	fromFlags := mustLoad(t, link, file, "COTAL_MODEL=p/env", "--model=p/flag", "--name=bob", "--headless")
	g.Expect(fromFlags.OpenCode.Model).To(Equal("p/flag"))
	g.Expect(fromFlags.OpenCode.Headless).To(BeTrue())
	g.Expect(fromFlags.Identity.Name).To(Equal("bob"))
}

func TestRefusalsSayWhatToChange(t *testing.T) {
	for settings, want := range map[string]string{
		"COTAL_NAME=":                                   "COTAL_NAME: not set",
		"--name=../up":                                  "--name: \"../up\" cannot name the agent's folder",
		"COTAL_OPENCODE_HOME=":                          "pass --home",
		"COTAL_WORKSPACE_ROOT=":                         "COTAL_WORKSPACE_ROOT: not set",
		"COTAL_ROLE=a.b":                                "COTAL_ROLE: \"a.b\" is not a role",
		"COTAL_KIND=robot":                              "use agent or endpoint",
		"COTAL_ID=a-b":                                  "no dash",
		"COTAL_LIFECYCLE_UID=short":                     "26 to 32",
		"COTAL_TLS=maybe":                               "COTAL_TLS: \"maybe\" is neither on",
		"COTAL_OPENCODE_PORT=70000":                     "from 0 to 65535",
		"COTAL_OPENCODE_PROMPT=\t":                      "the first prompt is blank",
		"--model=sonnet":                                "provider/model",
		"COTAL_SUBSCRIBE=a..b":                          "is not a channel",
		"COTAL_SUBSCRIBE=a COTAL_QUIET=b":               "COTAL_QUIET: \"b\" is outside",
		"COTAL_SUBSCRIBE=a COTAL_ALLOW_SUBSCRIBE=a.>":   "COTAL_SUBSCRIBE: \"a\" is outside",
		"COTAL_SUBSCRIBE=a.* COTAL_MUTED=a.*":           "is a pattern",
		"COTAL_SUBSCRIBE=a COTAL_QUIET=a COTAL_MUTED=a": "is also quiet",
		"COTAL_CONTROL_SOCKET=/s":                       "needs a token",
		"COTAL_CONTROL_TOKEN=SECRET":                    "needs a socket",
		"COTAL_LINK=http://SECRET@host/s":               "not a join link",
		"COTAL_LINK=cotal://SECRET@host":                "names one space",
		"COTAL_LINK=cotal://SECRET/x@host":              "percent-encoded",
		"COTAL_SERVERS=nats://u:SECRET%@host":           "entry 1 is not a broker's URL",
		"COTAL_SERVERS=nats://SECRET/x@host":            "percent-encode",
		"COTAL_SERVERS=u:1#SECRET@host":                 "percent-encode",
		"COTAL_CREDS=/nowhere":                          "COTAL_CREDS: open /nowhere",
		"COTAL_BEARER_CMD=[]":                           "user-mode auth is not supported",
		"COTAL_ACCEPTED_TOKEN=SECRET":                   "issued creds",
		"COTAL_EVENTS_REQUIRED=1 COTAL_ID=x":            "does not cover events.local.x",
		"--resume=ses_1":                                "--resume is not supported",
		"--share-tools=github":                          "tool sharing is not supported",
	} {
		_, err := load(t, strings.Split(settings, " ")...)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("SECRET")))), settings)
	}
}

func TestEventSwitches(t *testing.T) {
	g := NewWithT(t)
	g.Expect(mustLoad(t, "--no-events", "COTAL_EVENTS=1", "COTAL_WORKSPACE_ROOT=").Events).To(BeZero())
	g.Expect(mustLoad(t, "COTAL_EVENTS=OFF").Events).To(BeZero())
	g.Expect(mustLoad(t, "COTAL_WORKSPACE_ROOT=", "--home=/h", "--events-reasoning").Events).
		To(Equal(Events{Enabled: true, Reasoning: true, Root: "/h"}))

	required := mustLoad(t, "--no-events", "COTAL_EVENTS_REQUIRED=yes", "COTAL_ALLOW_PUBLISH=events.>")
	g.Expect(required.Events).To(Equal(Events{Enabled: true, Required: true, Root: "/work"}))
	g.Expect(required.Notes).To(ConsistOf(ContainSubstring("--no-events has no effect")))
}

func TestOnly1MakesASeatHeadless(t *testing.T) {
	g := NewWithT(t)
	loaded := mustLoad(t, "COTAL_SERVE_HEADLESS=true")
	g.Expect(loaded.OpenCode.Headless).To(BeFalse())
	g.Expect(loaded.Notes).To(ConsistOf(ContainSubstring("set it to 1")))
	g.Expect(mustLoad(t, "--headless").Notes).To(BeEmpty())
}

func TestSecretsLeaveTheEnvironment(t *testing.T) {
	g := NewWithT(t)
	loaded := mustLoad(t, "COTAL_SERVERS=u:SECRET@a:1, tls://b", "COTAL_CONTROL_SOCKET=/s", "COTAL_CONTROL_TOKEN=SECRET",
		"OPENCODE_SERVER_PASSWORD=SECRET", "OPENCODE_PASSWORD=SECRET", "PATH=/bin")

	g.Expect(loaded.Broker).To(Equal(Broker{Servers: "nats://a:1,tls://b", User: "u", Password: "SECRET"}))
	g.Expect(loaded.OpenCode.Password).To(Equal("SECRET"))
	g.Expect(loaded.Env).To(And(ContainElement("PATH=/bin"), Not(ContainElement(ContainSubstring("SECRET")))))
}

func TestWithoutMeshNeedsNoSetting(t *testing.T) {
	g := NewWithT(t)
	loaded, err := Load([]string{"COTAL_OPENCODE_RESOLVED_BIN=/bin/oc", "HOME=/home/ada"}, Flags{}.WithoutMesh())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(loaded).To(And(HaveField("Mesh", false), HaveField("MCPX", true)))
	g.Expect(loaded.OpenCode).To(And(HaveField("Binary", "/bin/oc"), HaveField("Dir", And(HavePrefix("/home/ada/"), HaveSuffix("/seat")))))
}

func TestCreds(t *testing.T) {
	g := NewWithT(t)
	account, _ := nkeys.CreateAccount()
	user, _ := nkeys.CreateUser()
	nkey, _ := user.PublicKey()
	seed, _ := user.Seed()
	claims := jwt.NewUserClaims(nkey)
	claims.Pub.Allow.Add("cotal.granted.chat.>")
	token, _ := claims.Encode(account)
	contents, _ := jwt.FormatUserConfig(token, seed)
	creds := "COTAL_CREDS=" + write(t, t.TempDir(), "ada.creds", string(contents))

	g.Expect(mustLoad(t, creds, testUID, "--space=granted").Identity.Actor).To(Equal(nkey))
	g.Expect(load(t, creds, testUID)).Error().To(MatchError(ContainSubstring("does not cover the event channel")))
	g.Expect(load(t, creds, testUID, "--id=other")).Error().To(MatchError(ContainSubstring("must be the creds' public key")))
	g.Expect(load(t, creds)).Error().To(MatchError(ContainSubstring("set COTAL_LIFECYCLE_UID")))
	g.Expect(load(t, "COTAL_CREDS="+write(t, t.TempDir(), "seed", string(seed)))).Error().
		To(MatchError(And(ContainSubstring("is not a NATS creds file"), Not(ContainSubstring(string(seed))))))
}

func TestMaterialIsReadOnce(t *testing.T) {
	g := NewWithT(t)
	temp := t.TempDir()
	dir := filepath.Join(temp, "cotal-launch-1")
	g.Expect(os.Mkdir(dir, 0o700)).To(Succeed())
	const contents = `{"servers":"nats://m:1","token":"t","controlToken":"c","later":1}`

	loaded := mustLoad(t, "TMPDIR="+temp, "COTAL_CONTROL_SOCKET=/s", "COTAL_LAUNCH_MATERIAL="+write(t, dir, "material.json", contents))
	g.Expect(loaded.Broker).To(Equal(Broker{Servers: "nats://m:1", Token: "t"}))
	g.Expect(loaded.Control).To(Equal(Control{Socket: "/s", Token: "c"}))
	g.Expect(loaded.Env).NotTo(ContainElement(HavePrefix("COTAL_LAUNCH_MATERIAL")))
	g.Expect(dir).NotTo(BeADirectory())

	elsewhere := write(t, temp, "material.json", `{"servers":"m:1"}`)
	g.Expect(mustLoad(t, "COTAL_LAUNCH_MATERIAL="+elsewhere, "--servers=flag:2").Broker.Servers).To(Equal("nats://flag:2"))
	g.Expect(elsewhere).NotTo(BeAnExistingFile())
	g.Expect(temp).To(BeADirectory())
}

func TestMaterialRefusals(t *testing.T) {
	g := NewWithT(t)
	for contents, want := range map[string]string{
		`{"token":SECRET}`:         "not a JSON object",
		`{"token":" "}`:            "token must be a string",
		`{"servers":["SECRET"]}`:   "servers must be a string",
		`{"eventsRequired":false}`: "must be true",
		`{"later":"SECRET"}`:       "it holds none of",
		`{"userAuth":{}}`:          "user-mode auth is not supported",
		`{"token":"SECRET"}`:       "COTAL_TOKEN: cannot be used together",
	} {
		_, err := load(t, "COTAL_TOKEN=SECRET", "COTAL_LAUNCH_MATERIAL="+write(t, t.TempDir(), "material.json", contents))
		g.Expect(err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring("SECRET")))), contents)
	}

	readable := write(t, t.TempDir(), "material.json", `{"token":"t"}`)
	g.Expect(os.Chmod(readable, 0o640)).To(Succeed())
	g.Expect(load(t, "COTAL_LAUNCH_MATERIAL="+readable)).Error().To(MatchError(ContainSubstring("mode 0640")))
	g.Expect(readable).To(BeAnExistingFile())
}

func FuzzMaterial(f *testing.F) {
	f.Add(`{"servers":"nats://m:1","token":"SECRET","eventsRequired":true,"userAuth":{}}`)
	f.Fuzz(func(t *testing.T, contents string) {
		parsed, err := parseMaterial([]byte(contents))
		if err != nil && strings.Contains(err.Error(), "SECRET") {
			t.Errorf("the error quotes the file: %v", err)
		}
		if err == nil && parsed == (material{}) {
			t.Error("material that holds nothing was accepted")
		}
	})
}

func TestLineOf(t *testing.T) {
	g := NewWithT(t)
	for output, line := range map[string]int{"1.19.5\n": 1, "1.16.0": 1, "1.100.2": 1, "opencode v2.2.5\n": 2, "2.0.0-beta.1": 2} {
		g.Expect(LineOf(output)).To(Equal(line), output)
	}
	for _, output := range []string{"1.15.9", "0.16.0", "v3.0.0", "12.0.0", "local", "built 2.1", ""} {
		g.Expect(LineOf(output)).Error().To(MatchError(And(
			ContainSubstring(`"`+output+`"`), ContainSubstring("1.x"), ContainSubstring("2.x"))))
	}
}

func BenchmarkLoad(b *testing.B) {
	file := "COTAL_AGENT_FILE=" + write(b, b.TempDir(), "ada.md", sampleAgentFile)
	for b.Loop() {
		mustLoad(b, file)
	}
}
