package fakeopencode

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// The releases of each line that the fake is checked against.
const (
	Version1 = "1.19.5"
	Version2 = "2.2.5"
)

// Options configure a server. The zero value plays 2.x on a loopback port, with no
// password, and answers every prompt with a short text.
type Options struct {
	// Version is the OpenCode version to play. The default is [Version2].
	Version string
	// Listener is closed with the server. The default is a free port on 127.0.0.1.
	Listener net.Listener
	// Directory is the server's working directory. The default is the process's.
	Directory string
	// Env is the server's whole environment, as KEY=value. The server reads OpenCode's
	// variables from it, and commands inherit it. The process's own is never read.
	Env []string
	// Password overrides the one in Env. With neither, the server asks for none.
	Password string
	// Origins may read the answers from a browser, besides those that OpenCode trusts.
	Origins []string
	// Config is a configuration as JSON. It overrides OPENCODE_CONFIG_CONTENT in Env.
	// If no provider is configured, the server has the one model fake/scripted.
	Config string
	// ConfigFiles also reads OpenCode's global and project files.
	ConfigFiles bool

	// Script says what the model does, and sets gates and faults.
	Script *script.Script
	// Model answers the model calls, unless the script has rules or a remote.
	Model script.Model
	// Shell runs the commands of shell steps, and must return when ctx ends. The
	// default runs them for real.
	Shell func(ctx context.Context, command Command) (output string, exit int)

	// Plugins are set up for every directory, before those that Discover finds.
	Plugins []plugin.Plugin
	// Discover finds further plugins each time that a directory loads.
	Discover func(ctx context.Context, project plugin.Project, config *config.Config) []plugin.Plugin
	// Store holds the plugins' storage. The default is in memory.
	Store plugin.Store

	// Observe is called with each journal entry as it is written. It must neither
	// block nor call the server.
	Observe func(control.Entry)
	// Log gets the journal's notes. The default discards them.
	Log io.Writer
}

// A Command is what a shell step runs.
type Command struct {
	Line string
	Dir  string
	// Env is the command's whole environment.
	Env map[string]string
}

// Line returns the line, 1 or 2, of a version such as "1.19.5".
func Line(version string) (int, error) {
	var line, minor, patch int
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &line, &minor, &patch); err != nil || line < 1 || line > 2 {
		return 0, fmt.Errorf("cannot play OpenCode %q: a version is like %s or %s", version, Version1, Version2)
	}
	return line, nil
}

// complete fills in the defaults, and returns the line to play.
func (o *Options) complete() (line int, err error) {
	o.Version = cmp.Or(o.Version, Version2)
	if line, err = Line(o.Version); err != nil {
		return 0, err
	}
	if o.Directory, err = filepath.Abs(o.Directory); err != nil {
		return 0, err
	}
	if o.Config != "" {
		o.Env = append(slices.Clip(o.Env), "OPENCODE_CONFIG_CONTENT="+o.Config)
	}
	o.Script = cmp.Or(o.Script, &script.Script{})
	o.Store = cmp.Or[plugin.Store](o.Store, &plugin.MemoryStore{})
	o.Log = cmp.Or(o.Log, io.Discard)
	if o.Listener == nil {
		o.Listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	return line, err
}

func (o *Options) credentials(line int) api.Credentials {
	user, password := config.Source{Line: line, Env: o.Env}.Login()
	return api.Credentials{Username: user, Password: cmp.Or(o.Password, password)}
}

func (o *Options) settings(line int, realShell func(context.Context, Command) (string, int)) engine.Settings {
	shell := o.Shell
	if shell == nil {
		shell = realShell
	}
	return engine.Settings{
		Line:    line,
		Version: o.Version,
		URL:     "http://" + o.Listener.Addr().String(),
		Source:  config.Source{Line: line, Directory: o.Directory, Env: o.Env, Files: o.ConfigFiles},
		Store:   o.Store,
		Log:     o.Log,
		Shell: func(ctx context.Context, command engine.Command) (string, int) {
			return shell(ctx, Command(command))
		},
		Plugins: func(ctx context.Context, project plugin.Project, config *config.Config) []plugin.Plugin {
			if o.Discover == nil {
				return o.Plugins
			}
			return slices.Concat(o.Plugins, o.Discover(ctx, project, config))
		},
	}
}
