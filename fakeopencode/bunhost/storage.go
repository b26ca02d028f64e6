package bunhost

import (
	"context"
	"encoding/json"
)

type storageEntry struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

func (s *scope) storageGet(_ context.Context, entry storageEntry) (any, error) {
	return s.host.Storage().Get(entry.Key), nil
}

func (s *scope) storageSet(_ context.Context, entry storageEntry) (any, error) {
	return nil, s.host.Storage().Set(entry.Key, entry.Value)
}

func (s *scope) storageRemove(_ context.Context, entry storageEntry) (any, error) {
	return nil, s.host.Storage().Remove(entry.Key)
}

type scanParams struct {
	Prefix, After string
	Limit         int
}

type scanPage struct {
	Entries []storageEntry `json:"entries"`
	Next    string         `json:"next,omitempty"`
}

const defaultScanLimit, maxScanLimit = 100, 1000

func (s *scope) storageScan(_ context.Context, params scanParams) (any, error) {
	limit := defaultScanLimit
	if params.Limit != 0 {
		limit = max(1, min(params.Limit, maxScanLimit))
	}
	storage, page := s.host.Storage(), scanPage{Entries: []storageEntry{}}
	for _, key := range storage.Keys(params.Prefix) {
		if params.After != "" && key <= params.After {
			continue
		}
		if len(page.Entries) == limit {
			page.Next = page.Entries[limit-1].Key
			break
		}
		page.Entries = append(page.Entries, storageEntry{key, storage.Get(key)})
	}
	return page, nil
}
