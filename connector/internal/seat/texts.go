package seat

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// textsBytes bounds the folder of long texts. The oldest make room.
const textsBytes = 256 << 20

// saveText keeps a text that is too long to show, for the model to read with its own tools.
func (s *Seat) saveText(text string) (string, error) {
	dir, digest := filepath.Join(s.Settings.OpenCode.Dir, "texts"), sha256.Sum256([]byte(text))
	path := filepath.Join(dir, hex.EncodeToString(digest[:8])+".txt")
	pruneTexts(dir, textsBytes-int64(len(text)))
	err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(text), 0o600))
	if err != nil {
		s.Log.Error("cannot save a text that is too long to show", "cause", err)
	}
	return path, err
}

// pruneTexts leaves the newest files that fit. What it cannot read or remove stays.
func pruneTexts(dir string, room int64) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= file.Size(); room < 0 {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
