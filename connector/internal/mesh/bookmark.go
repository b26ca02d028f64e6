package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A bookmark is how far the seat has got in its DMs. The consumer knows that best, but may expire or be deleted.
type bookmark struct {
	Version  int    `json:"version"`
	Consumer string `json:"consumer"`
	// Through is the sequence up to which all are acked. At is when the broker said so.
	Through uint64    `json:"through"`
	At      time.Time `json:"at"`
	// Acked has the latest that were acked beyond that, while an earlier DM keeps failing.
	Acked []uint64 `json:"acked,omitempty"`
}

const (
	bookmarkVersion = 1
	mostAckedAhead  = 4096
)

func (l *Link) bookmarkPath() string {
	return filepath.Join(l.config.Dir, "dms."+l.names.Space+".json")
}

// resumeAfter is the sequence after which a new DM consumer starts, in a stream that ends there.
// It also recalls which later DMs were acked.
func (l *Link) resumeAfter(end position) uint64 {
	var mark bookmark
	content, err := os.ReadFile(l.bookmarkPath())
	if err == nil {
		err = json.Unmarshal(content, &mark)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	known := l.ackedAhead
	l.ackedAhead = nil
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && mark.Consumer != l.names.consumer("dm"):
		return end.sequence // A new member has no earlier DMs.
	case err != nil || mark.Version != bookmarkVersion:
		l.config.Log.Warn("cannot read how far the DMs had got, so all that the broker has are read again", "file", l.bookmarkPath(), "cause", err)
	case !end.created.After(mark.At) && end.sequence >= mark.Through:
		l.ackedAhead = append(known, mark.Acked...)
		return mark.Through
	}
	return 0 // The stream is a new one, or may be.
}

// noteAck takes the ack of a DM.
func (l *Link) noteAck(sequence uint64) {
	if !l.bindsOnly() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.ackedAhead = append(l.ackedAhead, sequence)
		l.bookmarkMoved.Store(true)
	}
}

// ackedBefore tells a DM that an earlier consumer has had its ack for.
func (l *Link) ackedBefore(d *Delivery) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return d.source.stream == l.names.dmStream() && slices.Contains(l.ackedAhead, d.Sequence)
}

// moveBookmark follows the acks.
func (l *Link) moveBookmark(ctx context.Context, c *Conn) {
	if !l.bookmarkMoved.Swap(false) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, choreLimit)
	defer cancel()
	if consumer, err := c.js.Consumer(ctx, c.dms.stream, c.dms.name); err == nil {
		l.writeBookmark(consumer.CachedInfo())
	} else {
		l.bookmarkMoved.Store(true)
	}
}

// writeBookmark does not sync. One that is out of date costs repeats, and only if the consumer is lost too.
func (l *Link) writeBookmark(info *jetstream.ConsumerInfo) {
	if l.bindsOnly() {
		return
	}
	through := info.AckFloor.Stream
	if info.NumAckPending == 0 {
		through = info.Delivered.Stream
	}
	through = max(through+1, info.Config.OptStartSeq) - 1
	l.mu.Lock()
	defer l.mu.Unlock()
	slices.Sort(l.ackedAhead)
	ahead := slices.DeleteFunc(slices.Compact(l.ackedAhead), func(sequence uint64) bool { return sequence <= through })
	l.ackedAhead = ahead[max(0, len(ahead)-mostAckedAhead):]
	content, err := json.Marshal(bookmark{bookmarkVersion, info.Name, through, info.TimeStamp, l.ackedAhead})
	next := l.bookmarkPath() + ".next"
	if err == nil {
		err = os.WriteFile(next, content, 0o600)
	}
	if err == nil {
		err = os.Rename(next, l.bookmarkPath())
	}
	if err != nil {
		l.config.Log.Warn("cannot note how far the DMs have got", "cause", err)
	}
}
