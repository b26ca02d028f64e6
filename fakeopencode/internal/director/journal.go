package director

import (
	"context"
	"errors"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

const (
	// maxJournalBytes bounds the journal; past it the oldest entries are forgotten.
	maxJournalBytes = 16 << 20
	// entryBytes is about what an entry takes beside its text and data.
	entryBytes = 400
)

// ErrStopped is the error of a wait that the server's stop ended.
var ErrStopped = errors.New("the fake has stopped")

// Record adds an entry to the journal and returns its Seq. A stopped server records
// nothing, like a dead process.
func (d *Director) Record(entry control.Entry) int {
	if d.life.Err() != nil {
		return 0
	}
	d.seq++
	entry.Seq, entry.Time = d.seq, time.Now()
	d.journal = append(d.journal, &entry)
	d.journalBytes += size(&entry)
	for d.journalBytes > maxJournalBytes && len(d.journal) > 1 {
		d.journalBytes -= size(d.journal[0])
		d.journal[0] = nil
		d.journal = d.journal[1:]
	}
	if d.observe != nil {
		d.observe(entry)
	}
	d.changed.Notify()
	return d.seq
}

func size(entry *control.Entry) int {
	total := entryBytes + len(entry.Text) + len(entry.Data)
	for name, value := range entry.Env {
		total += len(name) + len(value)
	}
	return total
}

// Journal implements [control.Control].
func (d *Director) Journal(_ context.Context, after int) ([]control.Entry, error) {
	d.Lock()
	defer d.Unlock()
	return d.since(after), nil
}

func (d *Director) since(after int) []control.Entry {
	count := min(max(d.seq-max(after, 0), 0), len(d.journal))
	entries := make([]control.Entry, count)
	for i, entry := range d.journal[len(d.journal)-count:] {
		entries[i] = *entry
	}
	return entries
}

// Follow implements [control.Control].
func (d *Director) Follow(ctx context.Context, after int, each func(control.Entry)) error {
	d.Lock()
	defer d.Unlock()
	for ctx.Err() == nil {
		entries := d.since(after)
		if len(entries) == 0 {
			if d.life.Err() != nil {
				return ErrStopped
			}
			d.Await(ctx, d.changed.Next())
			continue
		}
		after = entries[len(entries)-1].Seq
		d.Unlocked(func() {
			for _, entry := range entries {
				each(entry)
			}
		})
	}
	return ctx.Err()
}
