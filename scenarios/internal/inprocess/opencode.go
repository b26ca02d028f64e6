package inprocess

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/connector"
	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// serverPID is what the stand-in gives as its server's process, which does not exist.
const serverPID = 4242

// opencode is the connector's way to a fake in this process, and then that server.
type opencode struct {
	launch  rig.Launch
	network *severable
	store   plugin.Store
	bridge  *standIn
	fake    *fakeopencode.Server

	exit   sync.Once
	exited chan struct{}
	err    error
}

func (o *opencode) version() string {
	if o.launch.Line == 1 {
		return cmp.Or(o.launch.Version, fakeopencode.Version1)
	}
	return cmp.Or(o.launch.Version, fakeopencode.Version2)
}

func (o *opencode) Version(context.Context, *connector.Settings) (string, error) {
	if o.launch.Line == 1 {
		return o.version() + "\n", nil
	}
	return "opencode v" + o.version() + "\n", nil
}

func (o *opencode) Start(_ context.Context, _ *connector.Settings, env []string) (connector.Server, error) {
	merged, err := withUserConfig(o.launch.Line, env)
	if err != nil {
		return nil, err
	}
	listener, err := o.network.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	o.exited = make(chan struct{})
	o.bridge = &standIn{dial: o.network.Dial, endServer: func() { go o.end(exit.With(exit.Failed, nil)) }}
	o.fake, err = fakeopencode.Start(fakeopencode.Options{
		Version: o.version(), Listener: listener, Directory: filepath.Join(o.launch.Dir, rig.ProjectFolder),
		Env: env, Config: merged, Model: o.launch.Model, Shell: shell, Observe: o.launch.Observe,
		Store: o.store,
		Discover: func(_ context.Context, _ plugin.Project, config *config.Config) []plugin.Plugin {
			if len(config.Plugins) == 0 {
				return nil
			}
			return []plugin.Plugin{o.bridge}
		},
	})
	if err != nil {
		return nil, err
	}
	o.launch.Hosted(o.fake)
	return o, nil
}

func (o *opencode) URL() string             { return o.fake.URL() }
func (o *opencode) Ready(string) error      { return nil }
func (o *opencode) Exited() <-chan struct{} { return o.exited }
func (o *opencode) Err() error              { return o.err }

func (o *opencode) Stop() {
	o.end(nil)
	o.bridge.close()
}

func (o *opencode) end(err error) {
	o.exit.Do(func() {
		o.fake.Close()
		o.err = err
		close(o.exited)
	})
}

// withUserConfig lays the seat's inline config over the one that the other tiers
// keep in the user's config file, so that this tier reads no file.
func withUserConfig(line int, env []string) (string, error) {
	var inline map[string]any
	text := config.Source{Env: env}.Getenv("OPENCODE_CONFIG_CONTENT")
	if err := json.Unmarshal([]byte(text), &inline); err != nil {
		return "", err
	}
	merged, err := realopencode.Config(line, "http://model.invalid", inline)
	return string(merged), err
}

// shell knows the one command that scenarios run.
func shell(_ context.Context, command fakeopencode.Command) (output string, exit int) {
	if command.Line != "env" {
		return command.Line + ": not found", 127
	}
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		lines.WriteString(name + "=" + command.Env[name] + "\n")
	}
	return lines.String(), 0
}
