package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
}

const bookmarkVersion = 1

func (l *Link) bookmarkPath() string {
	return filepath.Join(l.config.Dir, "dms."+l.names.Space+".json")
}

// resumeAfter is the sequence after which a new DM consumer starts, in a stream that ends there.
func (l *Link) resumeAfter(end position) uint64 {
	var mark bookmark
	content, err := os.ReadFile(l.bookmarkPath())
	if err == nil {
		err = json.Unmarshal(content, &mark)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && mark.Consumer != l.names.consumer("dm"):
		return end.sequence // A new member has no earlier DMs.
	case err != nil || mark.Version != bookmarkVersion:
		l.config.Log.Warn("cannot read how far the DMs had got, so all that the broker has are read again", "file", l.bookmarkPath(), "cause", err)
		return 0
	case end.created.After(mark.At) || end.sequence < mark.Through:
		return 0 // The stream is a new one.
	}
	return mark.Through
}

// moveBookmark follows the acks.
func (l *Link) moveBookmark(ctx context.Context, c *Conn) {
	if l.bindsOnly() || !l.bookmarkMoved.Swap(false) {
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
	content, err := json.Marshal(bookmark{bookmarkVersion, info.Name, through, info.TimeStamp})
	l.mu.Lock()
	defer l.mu.Unlock()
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
