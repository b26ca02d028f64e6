// Package connector puts OpenCode on a Cotal mesh. [Spawn] is the command
// `seat spawn` without its flag parsing, and with its network and its way of
// starting OpenCode open to replacement.
package connector

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net"

	"github.com/seatcheck/seatcheck/connector/internal/launch"
	"github.com/seatcheck/seatcheck/connector/internal/seat"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

type (
	// Flags are those of `seat spawn`. The zero value gives none.
	Flags = settings.Flags
	// Settings is what the environment, the flags and the files that they name add up to.
	Settings = settings.Settings
	// OpenCode tells its version and starts its server.
	OpenCode = seat.OpenCode
	// Server is a running OpenCode server.
	Server = seat.Server
)

// ParseFlags reads the arguments that follow `seat spawn`.
func ParseFlags(args []string) (Flags, error) { return settings.ParseFlags(args) }

// EndLeftovers is the work of [Options.Sweeper].
func EndLeftovers(args []string) { launch.EndLeftovers(args...) }

// Options are all that a seat gets from outside.
type Options struct {
	// Env is the whole environment, as NAME=value. The process's own is never read.
	Env   []string
	Flags Flags

	// OpenCode is by default the executable that the settings name, with its TUI unless they say headless.
	OpenCode OpenCode
	// Sweeper is a command that calls [EndLeftovers] with its further arguments, as `seat sweep` does. It is run
	// if this process is killed. Without one, the TUI and the agent's commands outlive a kill, though not a stop.
	Sweeper []string
	// Dial reaches the broker, OpenCode and mcpx. Listen opens the bridge and the
	// control socket. They default to the machine's own network.
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
	Listen func(network, address string) (net.Listener, error)

	// Stdout gets the [cotal-serve] line, and Stderr the [cotal-session] line.
	// Either may be nil.
	Stdout, Stderr io.Writer
	// Logger defaults to text on Stderr, from Level up.
	Logger *slog.Logger
	Level  slog.Level
}

// Spawn runs a seat until it ends, and leaves nothing running. Cancelling ctx is a
// clean stop, for which it returns nil.
func Spawn(ctx context.Context, options Options) error {
	options.fillDefaults()
	if options.OpenCode != nil {
		options.Logger = cmp.Or(options.Logger, slog.New(slog.NewTextHandler(options.Stderr, &slog.HandlerOptions{Level: options.Level})))
		return spawn(ctx, options)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	launcher := launch.New(options.Stderr, options.Level, stop, options.Sweeper)
	options.OpenCode, options.Stderr, options.Logger = processes{launcher}, launcher.Stderr(), cmp.Or(options.Logger, launcher.Logger())
	return launcher.Outcome(spawn(ctx, options))
}

func spawn(ctx context.Context, options Options) error {
	loaded, err := settings.Load(options.Env, options.Flags)
	if err != nil {
		return err
	}
	for _, note := range loaded.Notes {
		options.Logger.Warn(note)
	}
	return seat.Run(ctx, seat.Config{
		Settings: loaded, OpenCode: options.OpenCode, Dial: options.Dial, Listen: options.Listen,
		Stdout: options.Stdout, Stderr: options.Stderr, Log: options.Logger,
	}, addFeatures)
}

func (o *Options) fillDefaults() {
	if o.Dial == nil {
		o.Dial = new(net.Dialer).DialContext
	}
	if o.Listen == nil {
		o.Listen = net.Listen
	}
	if o.Stdout == nil {
		o.Stdout = io.Discard
	}
	if o.Stderr == nil {
		o.Stderr = io.Discard
	}
}

// processes fits the launcher to the connector's interface.
type processes struct{ *launch.Launcher }

func (p processes) Start(ctx context.Context, s *settings.Settings, env []string) (Server, error) {
	server, err := p.Launcher.Start(ctx, s, env)
	if err != nil {
		return nil, err
	}
	return server, nil
}
