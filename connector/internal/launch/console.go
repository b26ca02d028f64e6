package launch

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
)

const (
	logName = "seat.log"
	// maxLogSize bounds the log of a seat that runs for months: it starts over from there.
	maxLogSize = 16 << 20
)

// console takes the seat's log and the server's output. They go to stderr, or to
// a file while the TUI has the terminal.
type console struct {
	stderr io.Writer

	mu      sync.Mutex
	file    *os.File
	written int
}

// Write never fails: a seat goes on when nobody reads its log.
func (c *console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file == nil {
		_, _ = c.stderr.Write(text)
		return len(text), nil
	}
	if c.written += len(text); c.written > maxLogSize {
		_ = c.file.Truncate(0)
		_, _ = c.file.Seek(0, io.SeekStart)
		c.written = len(text)
	}
	_, _ = c.file.Write(text)
	return len(text), nil
}

// divert sends what follows to a new file at path, until restore is called.
func (c *console) divert(path string) (restore func(), err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.file, c.written = file, 0
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		_ = file.Close()
		c.file = nil
	}, nil
}

// copyLines writes whole lines, so that no log record lands inside one. It keeps
// the password out of the log, whatever a plugin of the server prints.
func copyLines(to io.Writer, from io.Reader, password string) {
	lines := bufio.NewReaderSize(from, 64<<10)
	for {
		line, err := lines.ReadSlice('\n')
		_, _ = to.Write(bytes.ReplaceAll(line, []byte(password), []byte("[password]")))
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}
