package plugin

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
)

// A Store holds the [Storage] of every plugin.
type Store interface {
	Storage(pluginID string) Storage
}

// MemoryStore is a [Store] in memory. Give the same one to a second server to keep
// the values across a restart. The zero value is ready.
type MemoryStore struct {
	mu     sync.Mutex
	values map[storageKey]json.RawMessage
}

type storageKey struct{ plugin, key string }

// Storage returns one plugin's part of the store.
func (m *MemoryStore) Storage(pluginID string) Storage { return memoryStorage{m, pluginID} }

type memoryStorage struct {
	*MemoryStore
	plugin string
}

func (m memoryStorage) Get(key string) json.RawMessage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.values[storageKey{m.plugin, key}])
}

func (m memoryStorage) Set(key string, value json.RawMessage) error {
	if len(value) == 0 || string(value) == "null" {
		return errors.New("a stored value cannot be null")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[storageKey]json.RawMessage{}
	}
	m.values[storageKey{m.plugin, key}] = slices.Clone(value)
	return nil
}

func (m memoryStorage) Remove(key string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.values, storageKey{m.plugin, key})
	return nil
}

func (m memoryStorage) Keys(prefix string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var keys []string
	for stored := range m.values {
		if stored.plugin == m.plugin && strings.HasPrefix(stored.key, prefix) {
			keys = append(keys, stored.key)
		}
	}
	slices.Sort(keys)
	return keys
}
