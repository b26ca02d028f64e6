package settings

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/pflag"
)

// Flags are the switches of a launch. The zero value has none.
type Flags struct {
	// overrides holds the flags that stand for a variable, by that variable's name.
	overrides map[string]value

	mcpx, reasoning, fresh bool
	resume, shareTools     bool
	withoutMesh            bool
}

// override is a flag that beats a variable.
type override struct{ flag, variable, usage string }

var openCodeOverrides = []override{
	{"model", "COTAL_MODEL", "pin the model, as `provider/model`"},
	{"variant", "COTAL_VARIANT", "pin the model's `variant`, such as high"},
	{"prompt", "COTAL_OPENCODE_PROMPT", "`text` of the first turn"},
	{"port", "COTAL_OPENCODE_PORT", "`port` of OpenCode's server (default: a free one)"},
}

var meshOverrides = []override{
	{"name", "COTAL_NAME", "display `name` of the agent"},
	{"role", "COTAL_ROLE", "take requests for this `role`"},
	{"space", "COTAL_SPACE", "`space` to join (default demo)"},
	{"id", "COTAL_ID", "`actor` id, which is the seat's address (default: the one that its folder keeps)"},
	{"agent-file", "COTAL_AGENT_FILE", "Markdown `file` with the agent's settings and persona"},
	{"servers", "COTAL_SERVERS", "broker `URLs` (default " + defaultServer + ")"},
	{"creds", "COTAL_CREDS", "NATS creds `file`"},
	{"subscribe", "COTAL_SUBSCRIBE", "`channels` to read, with commas between them"},
	{"home", "COTAL_OPENCODE_HOME", "`folder` that holds .cotal/, with the agent's database and event state"},
}

// ParseFlags reads the arguments of `seat spawn`.
func ParseFlags(args []string) (Flags, error) {
	var flags Flags
	set := pflag.NewFlagSet("spawn", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags.RegisterMesh(set)
	flags.RegisterOpenCode(set)
	if err := set.Parse(args); err != nil {
		return Flags{}, err
	}
	if set.NArg() > 0 {
		return Flags{}, fmt.Errorf("unexpected argument %q", set.Arg(0))
	}
	return flags, nil
}

// WithoutMesh returns the flags of a seat that runs mcpx alone, with no broker.
func (f Flags) WithoutMesh() Flags {
	f.withoutMesh, f.mcpx = true, true
	return f
}

// RegisterBinary adds the flag that picks OpenCode's executable.
func (f *Flags) RegisterBinary(set *pflag.FlagSet) {
	f.register(set, override{"opencode", "COTAL_OPENCODE_BIN", "`path` of OpenCode (default: opencode on PATH)"})
}

// RegisterOpenCode adds the flags that say how OpenCode runs.
func (f *Flags) RegisterOpenCode(set *pflag.FlagSet) {
	f.RegisterBinary(set)
	f.register(set, openCodeOverrides...)
	f.registerSwitch(set, override{"headless", "COTAL_SERVE_HEADLESS", "run no TUI, and print the server's port and session"}, true)
}

// RegisterMesh adds the flags that put a seat on a mesh.
func (f *Flags) RegisterMesh(set *pflag.FlagSet) {
	f.register(set, meshOverrides...)
	f.registerSwitch(set, override{"no-events", "COTAL_EVENTS", "publish no events, unless they are required"}, false)
	set.BoolVar(&f.reasoning, "events-reasoning", false, "publish the model's reasoning too")
	set.BoolVar(&f.fresh, "fresh", false, "join as a new member, who gets none of the old one's DMs")
	set.BoolVar(&f.mcpx, "mcpx", false, "connect the session to an mcpx daemon too")

	// Cotal's other connectors take these two, so each gets a reason and not "unknown flag".
	for name, given := range map[string]*bool{"resume": &f.resume, "share-tools": &f.shareTools} {
		set.Func(name, "not supported", func(string) error { *given = true; return nil })
		set.Lookup(name).Hidden = true
	}
}

func (f *Flags) register(set *pflag.FlagSet, overrides ...override) {
	for _, o := range overrides {
		set.Func(o.flag, o.usage, func(text string) error {
			f.set(o, text)
			return nil
		})
	}
}

// registerSwitch adds a flag without a value, which gives its variable the stated one.
func (f *Flags) registerSwitch(set *pflag.FlagSet, o override, means bool) {
	set.BoolFunc(o.flag, o.usage, func(text string) error {
		given, err := strconv.ParseBool(text)
		if given == means {
			f.set(o, "1")
		} else {
			f.set(o, "0")
		}
		return err
	})
}

func (f *Flags) set(o override, text string) {
	if f.overrides == nil {
		f.overrides = map[string]value{}
	}
	f.overrides[o.variable] = value{text: text, origin: "--" + o.flag}
}

var errToolSharing = errors.New("tool sharing is not supported: an OpenCode agent inherits every MCP server " +
	"in the operator's OpenCode config, so choose them there")

func (f Flags) checkSupported() error {
	switch {
	case f.resume:
		return errors.New("--resume is not supported: the seat creates the session that it drives, " +
			"and cannot fork an existing one; launch without it")
	case f.shareTools:
		return fmt.Errorf("--share-tools: %w", errToolSharing)
	}
	return nil
}
