package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/shirou/gopsutil/v4/process"
)

const (
	lockName = "launch.lock"
	// lockPatience is far more than a launcher needs to check the records and start its server.
	lockPatience = 10 * time.Second
)

// recordName matches the record of one launch, and the legacy serve.pid.
var recordName = regexp.MustCompile(`^serve(\.[0-9a-f]{32})?\.pid$`)

// claim makes sure that no server uses the database in dir, and keeps other
// launchers from checking until unlock is called. The lock covers the launch
// only: from then on the record speaks for the server, even if its launcher dies.
func claim(ctx context.Context, dir string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, lockName))
	waiting, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another launch is already running and holds %s; stop it, or choose another name", lock.Path())
	} else if err != nil {
		return nil, err
	}
	unlock = func() { _ = lock.Unlock() }

	// A record on a hung file system must not make the launcher deaf to a signal.
	checked := make(chan error, 1)
	go func() { checked <- checkRecords(dir) }()
	select {
	case err = <-checked:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// checkRecords looks at every record, also after one that refuses the launch.
func checkRecords(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var refusals []error
	for _, entry := range entries {
		if !recordName.MatchString(entry.Name()) {
			continue
		}
		// The launcher that wrote a record may remove it at any point of the check.
		if err := checkRecord(filepath.Join(dir, entry.Name())); !errors.Is(err, fs.ErrNotExist) {
			refusals = append(refusals, err)
		}
	}
	return errors.Join(refusals...)
}

// checkRecord refuses a record that names a live server, and removes any other.
func checkRecord(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.IsDir() {
		if err := os.Remove(path); err != nil {
			return fmt.Errorf("a directory with files is in the place of a pid record; move it away: %w", err)
		}
		return nil
	}
	pid, err := readPID(path)
	if err != nil {
		return fmt.Errorf("cannot tell whether a server is running: %w", err)
	}
	if pid > 0 && isServer(pid) {
		return fmt.Errorf("already running: its server has pid %d (%s); stop it, or choose another name", pid, path)
	}
	return os.Remove(path)
}

// readPID returns 0 for a record that holds no pid.
func readPID(path string) (int32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 64))
	if err != nil {
		return 0, err
	}
	pid, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 32)
	return int32(pid), nil
}

// isServer reports whether pid may be OpenCode's server, and not a stranger that
// got its number. A live process that cannot be inspected counts as one.
func isServer(pid int32) bool {
	// A process has no command line while it execs or exits, so it gets a moment to finish.
	const looks, pause = 20, 25 * time.Millisecond
	candidate := &process.Process{Pid: pid}
	for range looks {
		commandLine, _ := candidate.Cmdline()
		// This comes second, so that a server that exits during the check counts as none.
		if !isAlive(candidate) {
			return false
		}
		if commandLine != "" {
			return isServeCommand(commandLine)
		}
		time.Sleep(pause)
	}
	return true
}

func isAlive(candidate *process.Process) bool {
	if status, err := candidate.Status(); err == nil && slices.Contains(status, process.Zombie) {
		return false
	}
	alive, err := process.PidExists(candidate.Pid)
	return alive || err != nil
}

func isServeCommand(commandLine string) bool {
	has := func(text string) bool { return strings.Contains(commandLine, text) }
	return slices.Contains(strings.Fields(commandLine), "serve") && (has("opencode") || has("--hostname") && has("--port"))
}
