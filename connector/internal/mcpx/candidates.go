package mcpx

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/internal/yamlfile"
)

// A candidate is a daemon that could serve the directory.
type candidate struct {
	target                  target
	configPath, version     string
	startedAt               time.Time
	servers, live, sessions int
}

// label is the name that a person knows the daemon by.
func (c candidate) label() string {
	if c.configPath == "" {
		return c.target.String()
	}
	return filepath.Base(filepath.Dir(c.configPath))
}

// governs reports whether the daemon's config file lies in directory or above it.
func (c candidate) governs(directory string) bool {
	below, err := filepath.Rel(filepath.Dir(c.configPath), directory)
	return c.configPath != "" && err == nil && filepath.IsLocal(below)
}

// rank puts the likeliest daemon for directory first.
func rank(candidates []candidate, directory string) {
	distance := func(c candidate) int {
		if c.governs(directory) {
			return 0
		}
		return 1
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(
			cmp.Compare(distance(a), distance(b)),
			b.startedAt.Compare(a.startedAt),
			cmp.Compare(b.servers, a.servers),
			cmp.Compare(a.target, b.target),
		)
	})
}

func indexOf(candidates []candidate, daemon target) int {
	return slices.IndexFunc(candidates, func(c candidate) bool { return c.target == daemon })
}

// stateFolder is where daemons announce themselves. It is empty if nothing names one.
func (c config) stateFolder() string {
	switch {
	case c.stateDir != "":
		return c.stateDir
	case c.stateHome != "":
		return filepath.Join(c.stateHome, "mcpx")
	case c.home != "":
		return filepath.Join(c.home, ".local", "state", "mcpx")
	}
	return ""
}

// announced lists, once each, the daemons that an info file or a stray socket points to.
func (c config) announced() []candidate {
	var found []candidate
	add := func(next candidate) {
		if next.target != "" && indexOf(found, next.target) < 0 {
			found = append(found, next)
		}
	}
	for _, path := range filesLike(c.stateFolder(), "daemon*.json") {
		add(readInfo(path))
	}
	folders := []string{c.stateFolder(), filepath.Join(c.tempDir, "mcpx-"+strconv.Itoa(os.Getuid()))}
	if c.runtimeDir != "" {
		folders = append(folders, filepath.Join(c.runtimeDir, "mcpx"))
	}
	for _, folder := range folders {
		for _, path := range filesLike(folder, "*.sock") {
			// Anyone can make a folder in the temporary directory, and would be sent scripts and the token.
			if info, err := os.Lstat(path); err == nil && isOurs(info) {
				add(candidate{target: parseTarget(path)})
			}
		}
	}
	return found
}

// filesLike matches names only, so that the folder's own path may hold any character.
func filesLike(folder, pattern string) (paths []string) {
	entries, _ := os.ReadDir(folder) // a folder that cannot be read announces nothing
	for _, entry := range entries {
		if ok, _ := filepath.Match(pattern, entry.Name()); ok {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// readInfo gives a candidate without a target for a file that is of no use.
func readInfo(path string) candidate {
	var info struct{ Socket, ConfigPath, Version, StartedAt string }
	if readJSON(path, &info) != nil {
		return candidate{}
	}
	started, _ := time.Parse(time.RFC3339, info.StartedAt) // an unknown start ranks as the oldest
	return candidate{target: parseTarget(strings.TrimSpace(info.Socket)), configPath: info.ConfigPath, version: info.Version, startedAt: started}
}

func readJSON(path string, v any) error {
	content, err := yamlfile.Text(path)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(content), v)
}

// alive checks the candidates side by side, and returns the healthy ones with their details.
func (c client) alive(ctx context.Context, candidates []candidate) []candidate {
	var checks sync.WaitGroup
	for i := range candidates {
		checks.Go(func() {
			if c.check(ctx, candidates[i].target) == nil {
				c.describe(ctx, &candidates[i])
			} else {
				candidates[i].target = ""
			}
		})
	}
	checks.Wait()
	return slices.DeleteFunc(candidates, func(c candidate) bool { return c.target == "" })
}

// describe adds what the daemon says of itself. A healthy daemon that says nothing is still a candidate.
func (c client) describe(ctx context.Context, daemon *candidate) {
	var status struct {
		Version, Config string
		Servers         []struct {
			Live      int
			Instances []struct{ Key string }
		}
	}
	if c.get(ctx, daemon.target, "/v1/status", healthTimeout, &status) != nil {
		return
	}
	keys := map[string]bool{}
	for _, server := range status.Servers {
		daemon.live += server.Live
		for _, instance := range server.Instances {
			keys[instance.Key] = true
		}
	}
	daemon.servers, daemon.sessions = len(status.Servers), len(keys)
	daemon.version = cmp.Or(status.Version, daemon.version)
	daemon.configPath = cmp.Or(daemon.configPath, status.Config)
}
