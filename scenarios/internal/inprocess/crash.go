package inprocess

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// severable is a network whose connections and listeners can all be closed at once,
// as the kernel does for a process that ends.
type severable struct {
	network rig.Network

	mu      sync.Mutex
	severed bool
	open    []io.Closer
}

func (n *severable) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if n.isSevered() {
		return nil, net.ErrClosed
	}
	conn, err := n.network.Dial(ctx, network, address)
	return conn, n.track(conn, err)
}

func (n *severable) Listen(network, address string) (net.Listener, error) {
	listener, err := n.network.Listen(network, address)
	return listener, n.track(listener, err)
}

func (n *severable) track(opened io.Closer, err error) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case err != nil:
		return err
	case n.severed:
		opened.Close()
		return net.ErrClosed
	}
	n.open = append(n.open, opened)
	return nil
}

func (n *severable) isSevered() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.severed
}

// sever closes everything, and tells whether that had been done before.
func (n *severable) sever() (again bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, opened := range n.open {
		opened.Close()
	}
	again, n.severed, n.open = n.severed, true, nil
	return again
}

// snapshot returns a function that puts the files under dir back as they are now.
// It panics on a scratch folder that cannot be read or written.
func snapshot(dir string) (restore func()) {
	saved := readFiles(dir)
	return func() {
		for path := range readFiles(dir) {
			if _, kept := saved[path]; !kept {
				check(os.Remove(path))
			}
		}
		for path, content := range saved {
			check(os.WriteFile(path, content, 0o600))
		}
	}
}

func readFiles(dir string) map[string][]byte {
	files := map[string][]byte{}
	check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path], err = os.ReadFile(path)
		}
		if errors.Is(err, fs.ErrNotExist) { // A seat that still runs has renamed it.
			delete(files, path)
			return nil
		}
		return err
	}))
	return files
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
