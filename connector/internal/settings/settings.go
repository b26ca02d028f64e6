// Package settings turns Cotal's launch contract into one checked value.
//
// A flag beats a variable, which beats the agent file, which beats the join
// link. Launch material stands in for the variables that hold secrets. Every
// refusal names the place that the value came from, and none quotes a secret.
package settings

import "time"

// Settings is everything that a seat is told at launch.
type Settings struct {
	// Mesh is false for a seat that runs mcpx alone. Only OpenCode, MCPX and
	// Env are filled in then.
	Mesh bool
	MCPX bool

	Identity Identity
	Broker   Broker
	Channels Channels
	Events   Events
	Control  Control
	OpenCode OpenCode

	// Persona is the text of the agent file below its front matter.
	Persona string
	// ManagerInstance turns once tasks on. It is empty without a manager.
	ManagerInstance string

	// Env is the given environment less the variables that hold a secret of the
	// seat's. It is the base of every child's environment.
	Env []string
	// Notes are things that the operator should be told, but that stop nothing.
	Notes []string

	minted *member
}

// Identity is who the seat is on the mesh. Actor and UID are those that
// the agent's folder keeps, unless the launch gives them.
type Identity struct {
	Space, Owner, Actor, UID string

	Name, Role, Kind, Description string
	Tags                          []string
	// Meta holds the agent file's other scalars, for card.meta.
	Meta map[string]string
	// Environment is opaque, and is copied into presence.
	Environment string
}

// Principal is the seat's address, owner.actor.
func (i Identity) Principal() string { return i.Owner + "." + i.Actor }

// EventChannel is the channel that the seat's event plane publishes on.
func (i Identity) EventChannel() string { return "events." + i.Principal() }

// Broker says where NATS is and how to log in.
type Broker struct {
	// Servers is a comma-separated list of URLs. It never holds a login.
	Servers string
	TLS     bool
	// CAFile names certificates, in PEM, to trust beside the system's.
	CAFile string

	Token          string
	User, Password string
	// Creds is the path of a static creds file. With one, the seat only binds.
	Creds string
}

// Channels is what the seat reads at boot, and what it may read and write.
type Channels struct {
	Subscribe, AllowSubscribe, AllowPublish []string
	Quiet, Muted                            []string
	// BackfillFloor limits history to what follows this sequence of the chat stream.
	BackfillFloor uint64
}

// Events holds the switches of the event plane. Required implies Enabled.
type Events struct {
	Enabled, Required, Reasoning bool
	// Root is the workspace under which the plane keeps its state.
	Root string
}

// Control is the socket on which a manager asks for a stop. Both fields are
// set, or neither.
type Control struct {
	Socket, Token string
}

// OpenCode says which server to start, and how.
type OpenCode struct {
	// Binary is a path, or a name to look up on PATH.
	Binary string
	// Dir holds the bridge, the log, and the agent's database and pid records.
	// Seats without a mesh share one, and use the operator's own database.
	Dir string
	// Port is 0 for any free port.
	Port int
	// Password is the one that the host supplied, or else a minted one.
	Password string
	Headless bool

	// Prompt is the first turn, if there is one.
	Prompt string
	// Model, as provider/model, and Variant are the pins, if there are any.
	Model, Variant string
	// LaunchOptions are merged, as they are, into OpenCode's agent.
	LaunchOptions map[string]any
	// ModelListSettle is how long 2.x may take to list the pinned model's provider.
	ModelListSettle time.Duration
}
