package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/seatcheck/seatcheck/internal/patch"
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

// readMutants reads the patches of the checkout at root.
func readMutants(root string) (mutants []mutant, err error) {
	patches, err := patch.ReadAll(filepath.Join(root, "fixtures", "mutants"))
	for _, p := range patches {
		if p.Field("Rule") == "" {
			return nil, fmt.Errorf("fixtures/mutants/%s.patch: expected a line %q before the diff", p.Name, "Rule: ID")
		}
		mutants = append(mutants, mutant{name: p.Name, rule: p.Field("Rule"), breaksInvariant: strings.HasPrefix(p.Field("Explorer"), "yes"), changes: p.Changes})
	}
	return mutants, err
}

// writeOverlay puts the patched files into dir, and returns the file to give to go build -overlay.
func (m mutant) writeOverlay(root, dir string) (string, error) {
	replace := map[string]string{}
	for i, change := range m.changes {
		text, err := patch.Patched(root, change)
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
