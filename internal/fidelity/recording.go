package fidelity

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// formatVersion is the version of recordings and of lists of differences.
const formatVersion = 1

// A recording is JSON lines: this header, then one item on each line. Those of
// a case are its entries; those of "v1/operations" are the line's operations.
type header struct {
	Version  int    `json:"version"`
	OpenCode string `json:"opencode"`
}

func writeRecording[T any](folder, name, opencode string, items []T) error {
	lines := []string{compact(header{Version: formatVersion, OpenCode: opencode})}
	for _, item := range items {
		lines = append(lines, compact(item))
	}
	path := filepath.Join(folder, name+".jsonl")
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644))
}

func readRecording[T any](recordings fs.FS, name string) (opencode string, items []T, err error) {
	name += ".jsonl"
	data, err := fs.ReadFile(recordings, name)
	if err != nil {
		return "", nil, fmt.Errorf("%w; record it with `seatcheck fidelity --opencode PATH --update`", err)
	}
	lines := json.NewDecoder(bytes.NewReader(data))
	var head header
	if err := lines.Decode(&head); err != nil || head.Version != formatVersion {
		return "", nil, fmt.Errorf("%s:1: not a recording of version %d", name, formatVersion)
	}
	for lines.More() {
		var item T
		if err := lines.Decode(&item); err != nil {
			return "", nil, fmt.Errorf("%s:%d: %w", name, len(items)+2, err)
		}
		items = append(items, item)
	}
	return head.OpenCode, items, nil
}

func operationsName(line int) string { return fmt.Sprintf("v%d/operations", line) }

// RecordedOperations returns the version of OpenCode that a line was recorded
// from, and its operations.
func RecordedOperations(recordings fs.FS, line int) (opencode string, operations Operations, err error) {
	return readRecording[Operation](recordings, operationsName(line))
}

// RecordedRequests returns the method and the path of each request in a case's recording.
func RecordedRequests(recordings fs.FS, c Case) ([][2]string, error) {
	_, entries, err := readRecording[entry](recordings, c.Name)
	var requests [][2]string
	for _, e := range transcript(entries).track("answer") {
		method, path, _ := strings.Cut(e.Label, " ")
		requests = append(requests, [2]string{method, path})
	}
	return requests, err
}
