package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const maxMaterialSize = 1 << 20

// material is the private file in which a manager hands over a launch's secrets.
type material struct {
	servers, creds, token, controlToken, userAuth value
	eventsRequired                                bool
}

// takeMaterial reads the file and deletes it. A file that it refuses stays, as
// the variable may name something else by mistake.
func takeMaterial(path, tempRoot string) (material, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return material{}, fmt.Errorf("%s does not exist; launch material is for one launch, so have a new file written", path)
	case err != nil:
		return material{}, err
	case !info.Mode().IsRegular() || info.Size() > maxMaterialSize:
		return material{}, fmt.Errorf("%s is not a regular file of at most 1 MiB", path)
	case runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		return material{}, fmt.Errorf("%s has mode %04o, which lets others at its secrets; write it with mode 0600", path, info.Mode().Perm())
	}
	contents, err := os.ReadFile(path)
	if err != nil {
		return material{}, err
	}
	parsed, err := parseMaterial(contents)
	if err != nil {
		return material{}, fmt.Errorf("%s: %w", path, err)
	}
	if err := os.Remove(path); err != nil {
		return material{}, err
	}
	removeMaterialDir(filepath.Dir(path), cmp.Or(tempRoot, os.TempDir()))
	return parsed, nil
}

// removeMaterialDir removes a folder that a manager made for the material alone.
func removeMaterialDir(dir, tempRoot string) {
	parent, parentErr := os.Stat(filepath.Dir(dir))
	root, rootErr := os.Stat(tempRoot)
	if parentErr == nil && rootErr == nil && os.SameFile(parent, root) && strings.HasPrefix(filepath.Base(dir), "cotal-launch-") {
		_ = os.Remove(dir) // It fails, as it should, unless the folder is empty.
	}
}

func parseMaterial(contents []byte) (material, error) {
	var fields map[string]any
	if json.Unmarshal(contents, &fields) != nil {
		// The decoder's own error can quote the file.
		return material{}, errors.New("not a JSON object")
	}
	var parsed material
	for _, field := range []struct {
		key  string
		into *value
	}{{"servers", &parsed.servers}, {"creds", &parsed.creds}, {"token", &parsed.token}, {"controlToken", &parsed.controlToken}} {
		raw, present := fields[field.key]
		if !present {
			continue
		}
		text, _ := raw.(string)
		if *field.into = (value{text: text, origin: "the launch material's " + field.key}); field.into.blank() {
			return material{}, fmt.Errorf("%s must be a string that is not blank", field.key)
		}
	}
	if raw, present := fields["eventsRequired"]; present {
		if parsed.eventsRequired, _ = raw.(bool); !parsed.eventsRequired {
			return material{}, errors.New("eventsRequired must be true, or left out")
		}
	}
	if _, present := fields["userAuth"]; present {
		parsed.userAuth = value{text: "given", origin: "the launch material's userAuth"}
	}
	if parsed == (material{}) {
		return material{}, errors.New("it holds none of servers, creds, token, controlToken, eventsRequired and userAuth")
	}
	return parsed, nil
}

// refuseBesideMaterial refuses the variables that the material stands in for: a
// launch with two sets of credentials could join as either.
func (s *sources) refuseBesideMaterial() {
	for _, variable := range []string{
		"COTAL_LINK", "COTAL_SERVERS", "COTAL_CREDS", "COTAL_TOKEN", "COTAL_CONTROL_TOKEN", "COTAL_EVENTS_REQUIRED",
	} {
		if v := s.inherited(variable); !v.blank() {
			s.refuse(v, "cannot be used together with COTAL_LAUNCH_MATERIAL; unset one of the two")
		}
	}
}
