package v2

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type locationRef struct {
	Directory string `json:"directory"`
}

// A project is one directory: the fake knows no version control.
type project struct {
	ID        string      `json:"id"`
	Canonical string      `json:"canonical"`
	Time      projectTime `json:"time"`
	Sandboxes []string    `json:"sandboxes"`
}

type projectTime struct {
	Created int64 `json:"created"`
	Updated int64 `json:"updated"`
	Active  int64 `json:"active"`
}

func projectID(directory string) string {
	sum := sha1.Sum([]byte("directory:" + directory))
	return hex.EncodeToString(sum[:])
}

// project returns a directory's project, and announces a new one.
func (d *Dialect) project(directory string) *project {
	for _, known := range d.projects {
		if known.Canonical == directory {
			return known
		}
	}
	now := time.Now().UnixMilli()
	added := &project{projectID(directory), directory, projectTime{now, now, now}, []string{}}
	d.projects = append(d.projects, added)
	d.announce(directory, "project.updated", added)
	return added
}

// Describe implements [engine.Dialect].
func (d *Dialect) Describe(in *engine.Instance) {
	in.ProjectID, in.Worktree = d.project(in.Directory).ID, in.Directory
	in.BuiltinTools, in.HooksChanged = builtinTools, d.hooksChanged
	d.builtinAgents(in)
}

// Loaded implements [engine.Dialect].
func (d *Dialect) Loaded(in *engine.Instance) {
	for _, catalog := range []string{"integration", "provider", "model", "agent", "command", "skill", "websearch", "reference", "plugin"} {
		d.announce(in.Directory, catalog+".updated", struct{}{})
	}
}

// directory is the location that a request asks for.
func (d *Dialect) directory(call *api.Call) string {
	return filepath.Clean(cmp.Or(call.URL.Query().Get("location[directory]"), call.DirectoryHeader(), d.Source.Directory))
}

// open starts the load of a location, and waits for it only if wait is set.
func (d *Dialect) open(call *api.Call, directory string, wait bool) (*engine.Instance, error) {
	if d.Instance(directory) == nil && directory != d.Source.Directory {
		if info, err := os.Stat(directory); err != nil || !info.IsDir() {
			d.project(directory)
			return nil, notFound("Location", "Location not found: "+directory, "location", locationRef{directory})
		}
	}
	in := d.Open(directory)
	wait = wait || (!in.Loaded() && d.Strikes(control.InitDeadlock, call.Point))
	if wait && !in.Await(call.Context(), call.Method+" "+call.URL.Path) {
		return nil, context.Canceled
	}
	return in, nil
}

// inLocation serves a route of the location that the request names. It does not wait
// for that location's plugins.
func inLocation(serve func(*Dialect, *api.Call, *engine.Instance) (any, error)) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		in, err := d.open(call, d.directory(call), false)
		if err != nil {
			return nil, err
		}
		return serve(d, call, in)
	}
}

// listing is inLocation for a route whose answer names its location.
func listing(serve func(*Dialect, *api.Call, *engine.Instance) (any, error)) handler {
	return inLocation(func(d *Dialect, call *api.Call, in *engine.Instance) (any, error) {
		list, err := serve(d, call, in)
		return data{&locationRef{in.Directory}, list}, err
	})
}

// activationLimit is how long a listing waits for its location's plugins.
const activationLimit = 5 * time.Second

// loaded makes a listing wait for its location's plugins, unless one of them asks.
func loaded(serve handler) handler {
	return inLocation(func(d *Dialect, call *api.Call, in *engine.Instance) (any, error) {
		if !in.Loaded() && !call.FromPlugin() {
			ctx, cancel := context.WithTimeout(call.Context(), activationLimit)
			defer cancel()
			if !in.Await(ctx, call.Method+" "+call.URL.Path) {
				return nil, unavailable("plugin", "Location plugins did not finish activating")
			}
		}
		return serve(d, call)
	})
}

func (d *Dialect) getLocation(_ *api.Call, in *engine.Instance) (any, error) {
	return map[string]any{
		"directory": in.Directory,
		"project":   map[string]string{"id": in.ProjectID, "directory": in.Worktree, "canonical": in.Worktree},
	}, nil
}

func (d *Dialect) getConfig(_ *api.Call, in *engine.Instance) (any, error) {
	return in.Config.JSON, nil
}

// reload awaits the cleanups of every location, and starts to load each again.
func (d *Dialect) reload(*api.Call) (any, error) {
	for _, in := range d.Instances() {
		d.unload(in)
		d.Open(in.Directory)
	}
	return nil, nil
}

func (d *Dialect) evict(call *api.Call) (any, error) {
	if in := d.Instance(d.directory(call)); in != nil {
		d.unload(in)
	}
	return nil, nil
}

// unload closes a location. Its turns go on in the next one, but nothing that waits for
// the user does.
func (d *Dialect) unload(in *engine.Instance) {
	in.Dispose(d.Life())
	for _, p := range d.pendingAt(in) {
		d.Settle(p, engine.Reject)
	}
	for _, f := range d.formsAt(in) {
		d.cancelForm(f, nil)
	}
	d.announce(in.Directory, "location.shutdown", struct{}{})
}

func (d *Dialect) listLocations(*api.Call) (any, error) {
	return api.List(d.Instances(), func(in *engine.Instance) locationRef { return locationRef{in.Directory} }), nil
}

func (d *Dialect) listProjects(call *api.Call) (any, error) {
	q := queryOf(call)
	if q.flag("archived") || d.projects == nil {
		return []project{}, q.err
	}
	return d.projects, q.err
}

func (d *Dialect) info(*api.Call) (any, error) {
	hostname, _ := os.Hostname() // Without one the name is empty.
	if d.early {
		hostname = ""
	}
	return struct {
		Version      string            `json:"version"`
		PID          int               `json:"pid"`
		Hostname     string            `json:"hostname,omitempty"`
		URLs         []string          `json:"urls"`
		Paths        map[string]string `json:"paths"`
		Capabilities map[string]bool   `json:"capabilities"`
	}{
		d.Version, os.Getpid(), hostname, []string{d.URL},
		map[string]string{"tmp": filepath.Join(os.TempDir(), "opencode")}, map[string]bool{"persistentPty": true},
	}, nil
}
