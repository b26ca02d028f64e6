package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"github.com/google/uuid"
)

const (
	logVersion = 1
	// compactAfter is how far a log may outgrow its first line before it is rewritten.
	compactAfter = 1 << 20
)

// header is the first line of a log. Each further line is a change to it.
type header struct {
	Version int `json:"version"`
	state
}

// A frameLog keeps a state on disk, for one process at a time. A line counts
// once its newline is written, so a kill at any point leaves a log that reads.
type frameLog struct {
	path string
	lock *flock.Flock

	mu    sync.Mutex
	state state
	file  *os.File
	grown int
	// behind is why the file lacks some of the state, as after a full disk.
	behind error
}

func openLog(path string) (*frameLog, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	l := &frameLog{path: path, lock: flock.New(path + ".lock")}
	switch locked, err := l.lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", path, err)
	case !locked:
		return nil, fmt.Errorf("%s is in use: a seat with this id is already running", path)
	}
	if err := l.load(); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *frameLog) load() error {
	content, err := os.ReadFile(l.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if l.state, err = replay(content); err != nil {
		return fmt.Errorf("%s:%w; move the file away to start a new log", l.path, err)
	}
	if len(content) > 0 {
		l.behind = l.compact()
	} else {
		l.behind = l.create(l.path)
	}
	return nil
}

func newState() state { return state{Epoch: uuid.NewString(), Frames: map[string]int{}} }

// replay reads a log. Its errors start with a line number.
func replay(content []byte) (state, error) {
	whole := content[:bytes.LastIndexByte(content, '\n')+1]
	if len(whole) == 0 {
		return newState(), nil
	}
	var log header
	number := 0
	for line := range bytes.Lines(whole) {
		read := log.readChange
		if number++; number == 1 {
			read = log.read
		}
		if err := read(line); err != nil {
			return state{}, fmt.Errorf("%d: %w", number, err)
		}
	}
	return log.state, nil
}

func (h *header) read(line []byte) error {
	err := json.Unmarshal(line, h)
	switch {
	case h.Version != logVersion && (err == nil || h.Version != 0):
		return fmt.Errorf("the log has format version %d, and this seat reads version %d", h.Version, logVersion)
	case err != nil:
		return err
	}
	return h.check()
}

func (h *header) readChange(line []byte) error {
	var c change
	if err := json.Unmarshal(line, &c); err != nil {
		return err
	}
	return h.apply(c)
}

// create starts a log at path from the present state, and appends to that from now on.
func (l *frameLog) create(path string) (err error) {
	if l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
		return err
	}
	l.grown = 0
	_, err = l.file.Write(append(encode(header{logVersion, l.state}), '\n'))
	return err
}

// compact replaces the log by a single line. Windows renames only files that are closed.
func (l *frameLog) compact() (err error) {
	_ = l.file.Close()
	next := l.path + ".next"
	if err := l.create(next); err != nil {
		return err
	}
	if err := errors.Join(l.file.Sync(), l.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(next, l.path); err != nil {
		return err
	}
	l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

// record applies a change and writes it. If the write fails, only the state goes on, until [frameLog.sync] works.
func (l *frameLog) record(c change) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.state.apply(c); err != nil || l.behind != nil {
		return err
	}
	var written int
	written, l.behind = l.file.Write(append(encode(c), '\n'))
	l.grown += written
	// A seat that has left its last thread leaves one short line behind.
	if l.behind == nil && len(l.state.Outbox) == 0 && (l.grown > compactAfter || l.state.Cursor.Thread == "") {
		l.behind = l.compact()
	}
	return nil
}

// errUnwritten marks a log that cannot be written now.
var errUnwritten = errors.New("the event log cannot be written")

// sync makes sure that the disk has the whole state.
func (l *frameLog) sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.behind != nil {
		l.behind = l.compact()
	} else {
		l.behind = l.file.Sync()
	}
	if l.behind != nil {
		return fmt.Errorf("%w: %w", errUnwritten, l.behind)
	}
	return nil
}

func (l *frameLog) head() head {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state.head()
}

func (l *frameLog) close() {
	// Nothing is buffered, and the lock goes with the process in any case.
	_ = l.file.Close()
	_ = l.lock.Close()
}
