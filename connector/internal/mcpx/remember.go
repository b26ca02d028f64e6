package mcpx

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// scope is how long a choice of daemon lasts.
type scope string

const (
	forSession scope = "session"    // in memory, for the life of the seat
	untilGone  scope = "until-gone" // stored, and erased when its health check fails
	indefinite scope = "indefinite" // stored, and passed over while the daemon is down
)

var scopes = []scope{forSession, untilGone, indefinite}

// A choice is a stored daemon. The zero choice is none.
type choice struct {
	target target
	scope  scope
}

// A store keeps one directory's choice. A record that makes no sense counts as none.
type store interface {
	load(ctx context.Context) (choice, error)
	save(ctx context.Context, c choice) error
	erase(ctx context.Context) error
}

// pluginStore is the store on 2.x.
type pluginStore struct {
	storage Host
	key     string
}

const pluginRecordVersion = 1

// pluginRecord is mcpx's own shape, with a version and a scope added.
type pluginRecord struct {
	Version int `json:"version"`
	Target  struct {
		Kind string `json:"kind"`
		Path string `json:"path,omitempty"`
		Base string `json:"base,omitempty"`
	} `json:"target"`
	Socket string `json:"socket,omitempty"`
	SeenAt int64  `json:"seenAt"`
	Scope  scope  `json:"scope"`
}

func (s pluginStore) load(ctx context.Context) (choice, error) {
	var value json.RawMessage
	err := s.storage.Load(ctx, s.key, &value)
	return parsePluginRecord(value), err
}

func parsePluginRecord(value json.RawMessage) choice {
	record := pluginRecord{Scope: untilGone}
	if json.Unmarshal(value, &record) != nil || record.Version > pluginRecordVersion {
		return choice{}
	}
	switch record.Target.Kind {
	case "socket":
		return choice{parseTarget(record.Target.Path), record.Scope}
	case "url":
		return choice{parseTarget(record.Target.Base), record.Scope}
	}
	return choice{}
}

func (s pluginStore) save(ctx context.Context, c choice) error {
	record := pluginRecord{Version: pluginRecordVersion, SeenAt: time.Now().UnixMilli(), Scope: c.scope}
	if path, ok := c.target.socket(); ok {
		record.Target.Kind, record.Target.Path, record.Socket = "socket", path, path
	} else {
		record.Target.Kind, record.Target.Base = "url", string(c.target)
	}
	return s.storage.Store(ctx, s.key, record)
}

func (s pluginStore) erase(ctx context.Context) error { return s.storage.Remove(ctx, s.key) }

// fileStore is the store on 1.x. The file is mcpx's own, and holds every directory's choice.
type fileStore struct{ folder, directory string }

type fileRecord struct {
	Target string `json:"target"`
	Scope  scope  `json:"scope"`
	At     string `json:"at"`
}

func (s fileStore) path() string { return filepath.Join(s.folder, "opencode-daemons.json") }

func (s fileStore) load(context.Context) (choice, error) { return s.read(), nil }

func (s fileStore) read() choice {
	var records map[string]json.RawMessage
	var record fileRecord
	if s.folder == "" || readJSON(s.path(), &records) != nil || json.Unmarshal(records[s.directory], &record) != nil {
		return choice{}
	}
	return choice{parseTarget(record.Target), record.Scope}
}

func (s fileStore) save(ctx context.Context, c choice) error {
	if s.folder == "" {
		return errors.New("there is no state folder: set MCPX_STATE_DIR or HOME")
	}
	return s.edit(ctx, func(records map[string]any) {
		records[s.directory] = fileRecord{Target: string(c.target), Scope: c.scope, At: isoTime(time.Now())}
	})
}

func (s fileStore) erase(ctx context.Context) error {
	if s.read() == (choice{}) {
		return nil
	}
	return s.edit(ctx, func(records map[string]any) { delete(records, s.directory) })
}

// edit keeps the other directories' records, also against another seat that edits at the same time.
func (s fileStore) edit(ctx context.Context, change func(records map[string]any)) error {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	lock := flock.New(s.path() + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	var records map[string]any
	var unreadable *fs.PathError
	if err := readJSON(s.path(), &records); errors.As(err, &unreadable) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if records == nil {
		records = map[string]any{}
	}
	change(records)
	content, err := json.MarshalIndent(records, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.path()+".tmp", append(content, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(s.path()+".tmp", s.path())
}

func isoTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
