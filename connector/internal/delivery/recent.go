package delivery

import "crypto/sha256"

// recent is a set that remembers at least its last limit keys, and at most twice as
// many. It keeps digests, because peers choose the keys and their length.
type recent struct {
	limit        int
	newer, older map[[sha256.Size]byte]struct{}
}

func (r *recent) add(key string) {
	if key == "" {
		return
	}
	if r.newer == nil || len(r.newer) >= r.limit {
		r.older, r.newer = r.newer, map[[sha256.Size]byte]struct{}{}
	}
	r.newer[sha256.Sum256([]byte(key))] = struct{}{}
}

func (r *recent) has(key string) bool {
	digest := sha256.Sum256([]byte(key))
	_, newer := r.newer[digest]
	_, older := r.older[digest]
	return newer || older
}
