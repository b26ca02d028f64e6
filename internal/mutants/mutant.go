package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// A mutant is a bug, kept as a patch.
type mutant struct {
	name string
	// rule is the one of which a scenario must catch it.
	rule string
	// breaksInvariant is set if the explorer should find it unaided.
	breaksInvariant bool
	changes         []*gitdiff.File
}

var (
	ruleHeader      = regexp.MustCompile(`(?m)^Rule: (\S+)`)
	invariantHeader = regexp.MustCompile(`(?m)^Explorer: yes`)
)

// readMutants reads the patches of the checkout at root.
func readMutants(root string) ([]mutant, error) {
	paths, err := filepath.Glob(filepath.Join(root, "fixtures", "mutants", "*.patch"))
	if err != nil || paths == nil {
		return nil, fmt.Errorf("there is no patch in fixtures/mutants under %s", root)
	}
	var mutants []mutant
	for _, path := range paths {
		m, err := readMutant(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		mutants = append(mutants, m)
	}
	return mutants, nil
}

func readMutant(path string) (mutant, error) {
	patch, err := os.ReadFile(path)
	if err != nil {
		return mutant{}, err
	}
	changes, header, err := gitdiff.Parse(bytes.NewReader(patch))
	if err != nil {
		return mutant{}, err
	}
	rule := ruleHeader.FindStringSubmatch(header)
	if rule == nil || len(changes) == 0 {
		return mutant{}, fmt.Errorf("expected a line %q and then a diff", "Rule: ID")
	}
	name := strings.TrimSuffix(filepath.Base(path), ".patch")
	return mutant{name: name, rule: rule[1], breaksInvariant: invariantHeader.MatchString(header), changes: changes}, nil
}

// patched is the text of a file with the change in it. A hunk is found by its
// text and not by its line numbers, so a patch outlives edits around it.
func patched(root string, change *gitdiff.File) (string, error) {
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

// writeOverlay puts the patched files into dir, and returns the file to give to go build -overlay.
func (m mutant) writeOverlay(root, dir string) (string, error) {
	replace := map[string]string{}
	for i, change := range m.changes {
		text, err := patched(root, change)
		if err != nil {
			return "", err
		}
		path := filepath.Join(dir, fmt.Sprintf("%d-%s", i, filepath.Base(change.OldName)))
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return "", err
		}
		replace[filepath.Join(root, change.OldName)] = path
	}
	overlay, _ := json.Marshal(struct{ Replace map[string]string }{replace}) // texts always encode
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o600)
}
