// Package mcpx ties OpenCode's sessions to mcpx, a local daemon that leases MCP
// servers to each session. It finds the daemon, tells shell commands which
// session they belong to, and on request adds tools, a paragraph of
// instructions and a record of each tool call.
package mcpx

import (
	"context"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/host"
)

// Host is the part of [host.Host] that the integration uses once it is attached.
type Host interface {
	Line() int
	Version() string
	Project() host.Project
	Session(ctx context.Context, id string) (host.Session, error)
	Toast(ctx context.Context, title, message, variant string) error

	Load(ctx context.Context, key string, result any) error
	Store(ctx context.Context, key string, value any) error
	Remove(ctx context.Context, key string) error

	OnSetup(func(context.Context))
	Observe(func(host.Event), ...host.Topic)
	AddTools(...host.Tool)
	AddParagraph(string)
	AddVariables(host.Variables)
}

// Options are the integration's surroundings.
type Options struct {
	// Env holds its settings, and is the environment of the mcpx binary.
	Env  []string
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Headless says that no TUI is there to show a toast.
	Headless bool
	Log      *slog.Logger
}

// Integration is mcpx in one OpenCode server.
type Integration struct {
	host    Host
	options Options
	config  config
	started time.Time
	// finder is set at the bridge's setup, before any hook or tool can run.
	finder *finder

	commands atomic.Int64
	// toasted holds the reasons that have had their one toast. The finder's turn guards it.
	toasted map[reason]bool
	chores  chores
}

// Attach adds the integration to a host whose server has not started yet.
func Attach(h Host, options Options) *Integration {
	config, warnings := loadConfig(options.Env)
	for _, warning := range warnings {
		options.Log.Warn("mcpx: " + warning)
	}
	m := &Integration{host: h, options: options, config: config, started: time.Now(), toasted: map[reason]bool{}}
	m.chores.start()
	h.OnSetup(m.setUp)
	h.AddVariables(m.variables)
	if config.instructions {
		h.AddParagraph(paragraph(h.Line()))
	}
	if config.toolTiming {
		h.Observe(m.recordCall, host.ToolResults)
	}
	return m
}

// Close gives the records that are on their way a moment to arrive.
func (m *Integration) Close() { m.chores.stop() }

func (m *Integration) setUp(ctx context.Context) {
	directory := m.host.Project().Directory
	m.finder = &finder{
		ladder: ladder{
			config: m.config, directory: directory,
			client: client{dial: m.options.Dial, token: m.config.bearerToken},
			binary: binary{path: m.config.bin, args: m.config.binArgs, env: m.options.Env, directory: directory},
		},
		store: pluginStore{m.host, "daemon:" + directory},
		log:   m.options.Log, announce: m.announce, turn: make(chan struct{}, 1),
	}
	if m.host.Line() == 1 {
		m.finder.store = fileStore{m.config.stateFolder(), directory}
	}
	m.host.AddTools(m.tools(m.finder.current(ctx).reason == guess)...)
}

func (m *Integration) announce(found finding) {
	switch {
	case found.warning != "":
		m.options.Log.Warn("mcpx: "+found.warning, "daemon", found.target.String(), "reason", found.reason)
	case found.target == "":
		m.options.Log.Info("mcpx: no daemon is running", "reason", found.reason)
	default:
		m.options.Log.Info("mcpx: using a daemon", "daemon", found.target.String(), "reason", found.reason)
	}
	if found.warning == "" || m.toasted[found.reason] || m.config.headless.or(m.options.Headless) {
		return
	}
	m.toasted[found.reason] = true
	// The route waits for the plugins, so it cannot be awaited during setup. The log has the same words.
	m.chores.add(func(ctx context.Context) { _ = m.host.Toast(ctx, "mcpx", found.warning, "warning") })
}

// paragraph carries a marker by which mcpx's own plugin, if it is loaded too, adds no second one.
func paragraph(line int) string {
	const identity = "[mcpx:session-context] MCP servers are reached through mcpx, which is told this session's identity for you: " +
		"never pass a session id to it, and never ask for one."
	if line == 2 {
		return identity
	}
	return identity + " In a shell, `mcpx ls` lists the namespaces, `mcpx types NAMESPACE` declares the functions of one, " +
		"and `mcpx exec SOURCE` runs TypeScript that calls them. Filter results inside the script, and print only what you need."
}

type timingRecord struct {
	Event   string `json:"event"`
	Tool    string `json:"tool"`
	Session string `json:"session"`
	Call    string `json:"call,omitempty"`
	Title   string `json:"title,omitempty"`
	Status  string `json:"status,omitempty"`
}

// recordCall never delays or fails the tool: a record that cannot be delivered is dropped.
func (m *Integration) recordCall(event host.Event) {
	if call, ok := event.(host.ToolFinished); ok {
		m.chores.add(func(ctx context.Context) {
			if daemon := m.finder.current(ctx).target; daemon != "" {
				_, _ = m.finder.call(ctx, daemon, "/v1/log", m.timingOf(call))
			}
		})
	}
}

func (m *Integration) timingOf(call host.ToolFinished) timingRecord {
	record := timingRecord{Event: "harness.tool", Tool: call.Tool, Session: call.Session}
	switch {
	case m.host.Line() == 1:
		record.Call, record.Title = call.CallID, call.Title
	case call.Failed:
		record.Status = "error"
	default:
		record.Status = "completed"
	}
	return record
}
