package bunhost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// group is the plugins of one load of a directory.
type group struct {
	host    *Host
	project plugin.Project
	folders []string // where to look for packages
	bun     *process
	id      int64
}

// module is one entry of the plugin list. It implements plugin.Plugin.
type module struct {
	*group
	spec    string
	options json.RawMessage
	info    plugin.Info
	// entry is the file to import, and index the imported module in Bun.
	entry string
	index int
	// err is why the plugin cannot be set up, as its line words it, and cause what lies behind that.
	err, cause error
}

// errSkipped is an entry that its line passes over without listing it.
var errSkipped = errors.New("skipped")

// load imports one entry, or returns nil if the line passes over it.
func (g *group) load(ctx context.Context, entry config.Plugin) *module {
	m := &module{group: g, spec: entry.Spec, options: entry.Options, info: plugin.Info{Package: entry.Spec}}
	if config.IsPath(m.spec) {
		m.info = plugin.Info{Path: localPath(m.spec, g.project.Directory)}
	}
	if g.project.Line == 2 && isFile(m.info.Path) && !entry.Discovered {
		g.project.Note("configured plugin path must be a directory: " + m.info.Path)
		return nil
	}
	if err := m.resolve(ctx); errors.Is(err, errSkipped) {
		g.project.Note("plugin " + m.spec + " has no server entry point")
		return nil
	} else if err != nil {
		m.fail("Failed to install plugin "+config.PackageName(m.spec)+"@"+m.version(), err)
	} else if err := m.evaluate(ctx); err != nil {
		m.fail("Failed to load plugin "+m.spec, err)
	}
	return m
}

func (m *module) fail(wordingV1 string, cause error) {
	if m.project.Line == 1 {
		m.err = &plugin.LoadError{Message: wordingV1 + ": " + cause.Error()}
	} else {
		m.err, m.cause = &plugin.LoadError{Message: "Plugin failed to load"}, cause
	}
}

func (m *module) version() string {
	return strings.TrimPrefix(m.spec[len(config.PackageName(m.spec)):], "@")
}

func (g *group) ask(ctx context.Context, method string, params, result any) error {
	if g.bun == nil {
		bun, err := g.host.bun(g.project)
		if err != nil {
			return err
		}
		g.bun, g.id = bun, bun.lastID.Add(1)
	}
	return g.bun.ask(ctx, method, params, result)
}

// resolve finds the file to import.
func (m *module) resolve(ctx context.Context) (err error) {
	path := m.info.Path
	if path == "" {
		params := struct {
			Name    string   `json:"name"`
			Version string   `json:"version"`
			Folders []string `json:"folders"`
		}{config.PackageName(m.spec), m.version(), m.folders}
		if err := m.ask(ctx, "locate", params, &path); err != nil {
			return err
		}
	}
	switch {
	case m.project.Line == 1:
		m.entry, err = entryV1(path)
	case isDir(path):
		m.entry = entryV2(path, m.info.Path == "")
	default:
		m.entry = path
		_, err = os.Stat(path)
	}
	if err == nil && m.entry == "" {
		return errSkipped
	}
	return err
}

// evaluate imports the module.
func (m *module) evaluate(ctx context.Context) error {
	params := struct {
		Entry   string   `json:"entry"`
		Local   bool     `json:"local"`
		Folders []string `json:"folders"`
	}{m.entry, m.info.Path != "", m.folders}
	var imported struct {
		Module int     `json:"module"`
		ID     *string `json:"id"`
	}
	defer m.watch("import")()
	if err := m.ask(ctx, "import", params, &imported); err != nil {
		return err
	}
	if imported.ID == nil {
		m.err = &plugin.LoadError{Message: "Plugin must export a default definition with an id and an effect or setup function."}
		return nil
	}
	m.index, m.info.ID = imported.Module, *imported.ID
	if m.project.Line == 1 { // where a plugin need not have an id
		m.info.ID = cmp.Or(m.info.ID, m.info.Package, filepath.Base(m.info.Path))
	}
	return nil
}

// Info implements plugin.Plugin.
func (m *module) Info() plugin.Info { return m.info }

// Setup implements plugin.Plugin.
func (m *module) Setup(ctx context.Context, host plugin.Host) error {
	if m.cause != nil {
		host.Note(m.cause.Error())
	}
	if m.err != nil {
		return m.err
	}
	s := m.bun.newScope(ctx, host)
	params := struct {
		Scope      int64           `json:"scope"`
		Group      int64           `json:"group"`
		Module     int             `json:"module"`
		Spec       string          `json:"spec"`
		Options    json.RawMessage `json:"options,omitempty"`
		Project    plugin.Project  `json:"project"`
		Operations []string        `json:"operations"`
	}{s.id, m.id, m.index, m.spec, m.options, m.project, operationNames()}
	defer m.watch("start")()
	err := m.bun.ask(ctx, "setup", params, nil)
	if failure, ok := errors.AsType[*thrown](err); ok && m.project.Line == 2 {
		return errors.New(failure.data.Stack)
	}
	return err
}

// watch reports what the plugin is waiting for if it takes too long, and again
// whenever that changes. The result ends the watch.
func (m *module) watch(stage string) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		patience, reported := m.host.patience(), ""
		for began := time.Now(); ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(patience):
			}
			waited := time.Since(began).Truncate(patience)
			if state := m.state(ctx); state != reported && ctx.Err() == nil {
				m.project.Note(fmt.Sprintf("plugin %s is stuck in its %s after %v: %s", m.spec, stage, waited, state))
				reported = state
			}
		}
	}()
	return stop
}

// state says what keeps a plugin from going on.
func (m *module) state(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, m.host.patience())
	defer cancel()
	bun, err := m.host.bun(m.project)
	if err != nil || !isClosed(bun.ready) {
		return "Bun has not started"
	}
	var calls []string
	if bun.ask(ctx, "waiting", struct{}{}, &calls) != nil {
		return "it blocks the event loop"
	}
	if len(calls) == 0 {
		return "it awaits a promise of its own"
	}
	return "it is waiting for " + strings.Join(calls, ", ") + "; a route that needs the plugins answers only once they have started"
}
