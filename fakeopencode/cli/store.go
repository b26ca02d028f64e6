package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

const storeFormat = 1

// fileStore keeps the plugins' storage across restarts, as the real database does.
// The file is a log of changes, so that a write costs the same however much is stored.
type fileStore struct {
	path   string
	memory plugin.MemoryStore
	mu     sync.Mutex
}

// change is one line of the file. It removes the key if it has no value.
type change struct {
	Format int             `json:"version"`
	Plugin string          `json:"plugin"`
	Key    string          `json:"key"`
	Value  json.RawMessage `json:"value,omitempty"`
}

// openStore opens the store that goes with a database. Only one that is named by its path gets a file.
func openStore(database string) (plugin.Store, error) {
	if !filepath.IsAbs(database) {
		return &plugin.MemoryStore{}, nil
	}
	store := &fileStore{path: database + ".fake.jsonl"}
	file, err := os.Open(store.path)
	if errors.Is(err, fs.ErrNotExist) {
		return store, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder, line := json.NewDecoder(file), 1; decoder.More(); line++ {
		var c change
		if err := decoder.Decode(&c); err != nil || c.Format != storeFormat || store.apply(c) != nil {
			return nil, fmt.Errorf("%s:%d: not a version %d record of plugin storage; remove the file to start afresh", store.path, line, storeFormat)
		}
	}
	return store, nil
}

func (f *fileStore) apply(c change) error {
	if c.Value == nil {
		return f.memory.Storage(c.Plugin).Remove(c.Key)
	}
	return f.memory.Storage(c.Plugin).Set(c.Key, c.Value)
}

func (f *fileStore) record(c change) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := errors.Join(f.apply(c), os.MkdirAll(filepath.Dir(f.path), 0o700)); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(c), file.Close())
}

func (f *fileStore) Storage(pluginID string) plugin.Storage {
	return fileStorage{f.memory.Storage(pluginID), f, pluginID}
}

type fileStorage struct {
	plugin.Storage
	store  *fileStore
	plugin string
}

func (s fileStorage) Set(key string, value json.RawMessage) error {
	return s.store.record(change{storeFormat, s.plugin, key, append(json.RawMessage{}, value...)})
}

func (s fileStorage) Remove(key string) error {
	return s.store.record(change{storeFormat, s.plugin, key, nil})
}
