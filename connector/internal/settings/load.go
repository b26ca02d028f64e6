package settings

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// PasswordVariable carries the server's password to the server and its clients.
const PasswordVariable = "OPENCODE_SERVER_PASSWORD"

// secretVariables never reach a child. On 2.x OPENCODE_PASSWORD would also beat
// the password that the seat knows.
var secretVariables = []string{
	"COTAL_LINK", "COTAL_SERVERS", "COTAL_TOKEN", "COTAL_CREDS", "COTAL_LAUNCH_MATERIAL",
	"COTAL_CONTROL_TOKEN", "COTAL_FEEDBACK_KEY", PasswordVariable, "OPENCODE_PASSWORD",
}

// WithoutSecrets returns a copy of an environment that is fit for a child.
func WithoutSecrets(env []string) []string { return Without(env, secretVariables...) }

// Load combines an environment and flags with the files that they name. Launch
// material is for one use: Load deletes it once it has been read.
func Load(env []string, flags Flags) (*Settings, error) {
	if err := flags.checkSupported(); err != nil {
		return nil, err
	}
	s := &sources{env: env, flags: flags}
	loaded := &Settings{Mesh: !flags.withoutMesh, MCPX: flags.mcpx, Env: WithoutSecrets(env)}
	if loaded.Mesh {
		if err := s.readFiles(); err != nil {
			return nil, err
		}
		loaded.OpenCode = s.openCode()
		s.loadMesh(loaded)
	} else {
		loaded.OpenCode = s.openCode()
		loaded.OpenCode.Dir = s.cacheDir()
	}
	if err := errors.Join(s.problems...); err != nil {
		return nil, err
	}
	loaded.Notes = s.notes
	return loaded, nil
}

// readFiles reads the sources that a variable only points to. The material comes
// first, so that no other refusal leaves its secrets on disk.
func (s *sources) readFiles() (err error) {
	if path := s.get("COTAL_LAUNCH_MATERIAL"); path.given() {
		if s.material, err = takeMaterial(path.text, s.get("TMPDIR").text); err != nil {
			return fmt.Errorf("%s: %w", path.origin, err)
		}
		s.refuseBesideMaterial()
	}
	if text := s.get("COTAL_LINK"); text.given() {
		if s.link, err = parseLink(text); err != nil {
			return fmt.Errorf("%s: %w", text.origin, err)
		}
	}
	if path := s.get("COTAL_AGENT_FILE"); path.given() {
		s.file, err = readAgentFile(path.text)
	}
	return err
}

func (s *sources) loadMesh(loaded *Settings) {
	s.refuseUnsupportedAuth()
	var creds staticCreds
	loaded.Broker, creds = s.broker()
	loaded.Identity = s.identity(creds)
	loaded.OpenCode.Dir = s.agentDir(loaded.Identity.Name)
	s.completeAddress(loaded)
	loaded.Channels = s.channels()
	loaded.Events = s.events(loaded.Identity, loaded.Channels, creds)
	loaded.Control = s.control()
	loaded.Persona = s.file.persona
	loaded.ManagerInstance = s.lifecycleID("COTAL_MANAGER_INSTANCE")
	if harness := scalar(s.file.fields["agent"]); harness.given() && harness.text != "opencode" {
		s.note("%s: the file asks for %q, but this connector runs OpenCode", harness.origin, harness.text)
	}
}

func (s *sources) control() Control {
	socket := s.get("COTAL_CONTROL_SOCKET")
	token := scalar(s.get("COTAL_CONTROL_TOKEN"), s.material.controlToken)
	switch {
	case socket.given() && runtime.GOOS == "windows":
		s.refuse(socket, "the control pipe is not supported on Windows; unset it, and stop the seat with Ctrl-C")
	case socket.given() && !token.given():
		s.refuse(socket, "a control socket needs a token; set COTAL_CONTROL_TOKEN too, or neither")
	case token.given() && !socket.given():
		s.refuse(token, "a control token needs a socket; set COTAL_CONTROL_SOCKET too, or neither")
	}
	return Control{Socket: socket.text, Token: token.text}
}

// Binary returns the OpenCode executable that a launch with these settings runs.
func Binary(env []string, flags Flags) string {
	s := &sources{env: env, flags: flags}
	return cmp.Or(s.get("COTAL_OPENCODE_BIN").text, s.get("COTAL_OPENCODE_RESOLVED_BIN").text, "opencode")
}

func (s *sources) openCode() OpenCode {
	const (
		maxPort         = 1<<16 - 1
		defaultSettleMS = 10_000
		maxSettleMS     = 3_600_000
	)
	prompt := s.raw("COTAL_OPENCODE_PROMPT")
	if prompt.given() && prompt.blank() {
		s.refuse(prompt, "the first prompt is blank; give it some text, or leave it out")
	}
	model := scalar(s.get("COTAL_MODEL"), s.file.fields["model"])
	if provider, id, _ := strings.Cut(model.text, "/"); model.given() && (provider == "" || id == "") {
		s.refuse(model, "%q is not of the form provider/model; `seat models` lists the ids", model.text)
	}
	password := s.inherited(PasswordVariable)
	if password.blank() {
		password.text = NewPassword()
	}
	headless := s.get("COTAL_SERVE_HEADLESS")
	if on, _ := ParseBool(headless.text); on && headless.text != "1" {
		s.note("%s=%s has no effect: set it to 1, or pass --headless", headless.origin, headless.text)
	}
	return OpenCode{
		Binary:          Binary(s.env, s.flags),
		Port:            int(s.number("COTAL_OPENCODE_PORT", 0, maxPort)),
		Password:        password.text,
		Headless:        headless.text == "1",
		Prompt:          prompt.text,
		Model:           model.text,
		Variant:         scalar(s.get("COTAL_VARIANT"), s.file.fields["variant"]).text,
		LaunchOptions:   s.file.launchOptions,
		ModelListSettle: time.Duration(s.number("COTAL_MODEL_LIST_SETTLE_MS", defaultSettleMS, maxSettleMS)) * time.Millisecond,
	}
}

func (s *sources) agentDir(name string) string {
	home := s.get("COTAL_OPENCODE_HOME")
	if !home.given() {
		s.refuse(value{origin: "COTAL_OPENCODE_HOME"},
			"not set; name the folder that holds the agent's database, or pass --home (such as --home .)")
	}
	return filepath.Join(s.absolute(home), ".cotal", "opencode", name)
}

// cacheDir follows [os.UserCacheDir], but in the launch's environment and not this process's.
func (s *sources) cacheDir() string {
	variable, below := "HOME", ".cache"
	switch {
	case runtime.GOOS == "windows":
		variable, below = "LocalAppData", ""
	case runtime.GOOS == "darwin":
		below = "Library/Caches"
	case filepath.IsAbs(s.get("XDG_CACHE_HOME").text):
		variable, below = "XDG_CACHE_HOME", ""
	}
	root := s.get(variable)
	if !root.given() {
		s.refuse(value{origin: variable}, "not set; the seat keeps its plugin and its log in the cache folder there")
	}
	return filepath.Join(s.absolute(root), below, "seat")
}

// absolute resolves a path now, as a child may run in another directory.
func (s *sources) absolute(path value) string {
	if !path.given() {
		return ""
	}
	resolved, err := filepath.Abs(path.text)
	if err != nil {
		s.refuse(path, "%w", err)
	}
	return resolved
}

// NewPassword mints a password for OpenCode's server.
func NewPassword() string { return randomHex(24) }

// NewID mints 32 hex digits, which suit an actor, a lifecycle uid and a pid record.
func NewID() string { return randomHex(16) }

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // It never fails.
	return hex.EncodeToString(random)
}
