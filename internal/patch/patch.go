// Package patch reads the small patches in which variants of a connector are kept.
package patch

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Patch is some lines of text, with fields such as "Rule: batch.wake" among them, and then a diff.
type Patch struct {
	Name    string
	Changes []*gitdiff.File

	header string
}

// ReadAll reads the patches in a folder, which must have some.
func ReadAll(folder string) (patches []Patch, err error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.patch"))
	if err != nil || paths == nil {
		return nil, fmt.Errorf("there is no patch in %s", folder)
	}
	for _, path := range paths {
		p, err := Read(path)
		if err != nil {
			return nil, err
		}
		patches = append(patches, p)
	}
	return patches, nil
}

// Read reads one patch.
func Read(path string) (Patch, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return Patch{}, err
	}
	changes, header, err := gitdiff.Parse(bytes.NewReader(content))
	if err != nil {
		return Patch{}, fmt.Errorf("%s: %w", path, err)
	}
	if len(changes) == 0 {
		return Patch{}, fmt.Errorf("%s has no diff", path)
	}
	return Patch{Name: strings.TrimSuffix(filepath.Base(path), ".patch"), Changes: changes, header: header}, nil
}

// Field is the value of a field, or empty.
func (p Patch) Field(name string) string {
	if found := regexp.MustCompile(`(?m)^` + name + `: (.*)`).FindStringSubmatch(p.header); found != nil {
		return strings.TrimSpace(found[1])
	}
	return ""
}

// Patched is the text of a file with the change in it. A hunk is found by its
// text and not by its line numbers, so a patch outlives edits around it.
func Patched(root string, change *gitdiff.File) (string, error) {
	source, err := os.ReadFile(filepath.Join(root, change.OldName))
	if err != nil {
		return "", err
	}
	text := "\n" + string(source)
	for _, hunk := range change.TextFragments {
		before, after := "\n", "\n"
		for _, line := range hunk.Lines {
			if line.Old() {
				before += line.Line
			}
			if line.New() {
				after += line.Line
			}
		}
		if n := strings.Count(text, before); n != 1 {
			return "", fmt.Errorf("%s has these lines %d times, not once:%s", change.OldName, n, before)
		}
		text = strings.Replace(text, before, after, 1)
	}
	return text[1:], nil
}
