package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"github.com/seatcheck/seatcheck/internal/yamlfile"
)

const (
	memberFile    = "member.json"
	memberVersion = 1
)

// A member is the address that an agent's folder keeps, for launches that give none.
type member struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	UID     string `json:"lifecycleUid"`
}

// member reads the folder's member. If there is none, or a fresh one is asked for, it mints one that is yet to be saved.
func (s *sources) member(dir string) (m member, minted bool) {
	minting := member{memberVersion, NewID(), NewID()}
	if s.flags.fresh {
		return minting, true
	}
	file, err := yamlfile.Read(filepath.Join(dir, memberFile))
	if errors.Is(err, fs.ErrNotExist) {
		return minting, true
	}
	if err == nil {
		err = file.Decode(&m)
	}
	switch {
	case err != nil:
	case m.Version != memberVersion:
		err = file.Errorf("$.version", "the file has format version %d, and this seat reads version %d", m.Version, memberVersion)
	case !isActor(m.ID) || !lifecycleIDForm.MatchString(m.UID):
		err = file.Errorf("$", "it lacks a valid id or lifecycleUid")
	default:
		return m, false
	}
	s.problems = append(s.problems, fmt.Errorf("%w; restore the file, or become a new member with --fresh", err))
	return minting, false
}

// SaveMember makes the agent's folder, and keeps a newly minted address there for the next launch.
func (s *Settings) SaveMember() error {
	err := os.MkdirAll(s.OpenCode.Dir, 0o700)
	if err == nil && s.minted != nil {
		content, _ := json.Marshal(s.minted) // Strings and a number always encode.
		err = maybe.WriteFile(filepath.Join(s.OpenCode.Dir, memberFile), append(content, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("keep the agent's address: %w", err)
	}
	return nil
}
