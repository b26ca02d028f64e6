package mesh

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Roster reads every member's record, the seat's own included, in order of
// name. One that has missed its heartbeats reads as offline.
func (l *Link) Roster(ctx context.Context) ([]Record, error) {
	c, err := l.Conn()
	if err != nil {
		return nil, err
	}
	entries, err := c.readBucket(ctx, l.names.presenceBucket())
	if err != nil {
		return nil, err
	}
	var roster []Record
	for key, value := range entries {
		var record Record
		if json.Unmarshal(value, &record) != nil || !record.valid(key) {
			continue
		}
		if time.Since(time.UnixMilli(record.TS)) > presenceLifetime {
			record.Status = Offline
		}
		roster = append(roster, record)
	}
	slices.SortFunc(roster, func(a, b Record) int {
		return strings.Compare(a.Card.Name+"\x00"+a.Card.ID, b.Card.Name+"\x00"+b.Card.ID)
	})
	return roster, nil
}

func (r Record) valid(key string) bool {
	return r.Card.ID == key && isPrincipal(key) && r.Card.Name != "" &&
		slices.Contains([]Status{Idle, Working, Waiting, Offline}, r.Status)
}

// readBucket reads a whole bucket through a watch that lasts only as long. A
// standing watch on presence would cost every seat every other's heartbeats.
func (c *Conn) readBucket(ctx context.Context, name string) (map[string][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	bucket, err := c.js.KeyValue(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("open bucket %s: %w", name, err)
	}
	watcher, err := bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return nil, fmt.Errorf("read bucket %s: %w", name, err)
	}
	entries, complete := map[string][]byte{}, false
	// The watch ends with its context, and must be read to its end.
	for entry := range watcher.Updates() {
		if entry == nil {
			complete = true
			cancel()
			continue
		}
		entries[entry.Key()] = entry.Value()
	}
	if !complete {
		return nil, fmt.Errorf("read bucket %s: the broker did not answer", name)
	}
	return entries, nil
}
