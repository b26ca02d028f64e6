package rig

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// What a seat is unless its spec says otherwise.
const (
	DefaultName = "ada"
	DefaultRole = "reviewer"
)

// The folders under a seat's own, in the process and live tiers.
const (
	// BinFolder is first on PATH, and holds the tier's opencode.
	BinFolder     = "bin"
	HomeFolder    = "home"
	ProjectFolder = "project"
)

// SeatSpec describes a seat, in terms of Cotal's launch contract alone.
type SeatSpec struct {
	// Name and Role default to [DefaultName] and [DefaultRole] for the main seat.
	Name, Role string
	// Line is the world's unless set.
	Line int
	// Version is what a fake host claims to be, if not the line's usual one.
	Version string
	// Channels are joined at the start.
	Channels []string
	// BootPrompt is the first turn's prompt, in the seat's first life.
	BootPrompt string
	// Persona is the body of the seat's agent file.
	Persona string
	// Managed gives the seat the world's manager.
	Managed bool
	// Control offers the seat a control socket, by which [Seat.Leave] then stops it.
	Control bool

	// Env adds to the variables that the rig sets, or replaces them; Unset removes some.
	Env   map[string]string
	Unset []string
	// Command is "models" or "mcpx" in place of "spawn", and Args are its further flags.
	Command string
	Args    []string
	// Terminal gives a real process a terminal, and does not ask it to be headless.
	Terminal bool

	// Gates and Faults are set before a fake host hears from the seat, in the seat's first life.
	Gates  []control.Gate
	Faults []control.Fault
}

// validate keeps a scenario from passing without the gate or the fault that it is about.
func (s SeatSpec) validate() error {
	var problems []error
	for _, gate := range s.Gates {
		problems = append(problems, gate.Validate())
	}
	for _, fault := range s.Faults {
		problems = append(problems, fault.Validate())
	}
	return errors.Join(problems...)
}

// environ is the seat's environment, sorted.
func (s *Seat) environ() []string {
	env := map[string]string{
		"COTAL_SPACE":              Space,
		"COTAL_NAME":               s.Name,
		"COTAL_ROLE":               s.Role,
		"COTAL_ID":                 s.Actor,
		"COTAL_LIFECYCLE_UID":      s.UID,
		"COTAL_SERVERS":            "nats://" + s.Link.Address(),
		"COTAL_SUBSCRIBE":          strings.Join(s.Channels, ","),
		"COTAL_OPENCODE_HOME":      s.Dir,
		"COTAL_WORKSPACE_ROOT":     s.Dir,
		"COTAL_SERVE_HEADLESS":     "1",
		"OPENCODE_SERVER_PASSWORD": s.Host.Password,
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	if s.lives == 1 && s.Boot != nil {
		env["COTAL_OPENCODE_PROMPT"] = s.Boot.Text
	}
	if s.Terminal {
		delete(env, "COTAL_SERVE_HEADLESS")
	}
	if s.Managed {
		env["COTAL_MANAGER_INSTANCE"] = ManagerInstance
	}
	if s.Persona != "" {
		env["COTAL_AGENT_FILE"] = s.WriteFile("agent.md", "---\nname: "+s.Name+"\n---\n"+s.Persona+"\n")
	}
	maps.Copy(env, s.Env)

	var environ []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !slices.Contains(s.Unset, name) {
			environ = append(environ, name+"="+env[name])
		}
	}
	return environ
}

// WriteFile writes a private file under the seat's folder and returns its path.
func (s *Seat) WriteFile(name, content string) string {
	path := filepath.Join(s.Dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}
