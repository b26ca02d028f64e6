package blackbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/internal/yamlfile"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// fileVersion is the version of the connector file's format.
const fileVersion = 1

// Connector describes an executable that follows Cotal's launch contract.
type Connector struct {
	Version int `yaml:"version"`
	// Name labels the JSON report. It defaults to the file's name.
	Name string `yaml:"name"`
	// Command is the executable, with the arguments that every run gets.
	Command []string `yaml:"command"`
	// Env adds to the scratch environment in which the connector runs.
	Env map[string]string `yaml:"env"`
	// Commands holds the further arguments for spawn, models and mcpx.
	Commands map[string][]string `yaml:"commands"`
	// Flags holds the connector's own spelling of the flags that scenarios use.
	// A flag's value follows as an argument, or is joined to a final "=".
	Flags map[string][]string `yaml:"flags"`

	// Lines are the OpenCode lines that the connector supports.
	Lines []int `yaml:"lines"`
	// Profiles and Extras are what it claims beyond the core rules of mesh and batch.
	Profiles []string     `yaml:"profiles"`
	Extras   []suite.Rule `yaml:"extras"`
	// ShortAckWait says that it takes the ack wait of consumers that already exist.
	ShortAckWait bool `yaml:"shortAckWait"`

	// builtIn marks this executable, run as seat. It takes commands and flags as scenarios spell them.
	builtIn bool
}

// BuiltIn is our own connector. It only runs from the seatcheck executable, which acts as seat under that name.
func BuiltIn() (*Connector, error) {
	self, err := os.Executable()
	return &Connector{Name: "seat", Command: []string{self}, Lines: []int{1, 2}, ShortAckWait: true, builtIn: true}, err
}

// Read reads a connector file.
func Read(path string) (*Connector, error) {
	file, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	c := &Connector{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	file.KeepText(func(keys []string) bool {
		return slices.Contains([]string{"name", "command", "env", "commands", "flags"}, keys[0])
	})
	// A file of a later version is told so, whatever else in it is unknown.
	if err := file.Decode(c); c.Version != fileVersion && (err == nil || c.Version != 0) {
		return nil, file.Errorf("$.version", "this seatcheck reads connector files that start with `version: %d`", fileVersion)
	} else if err != nil {
		return nil, err
	}
	if err := errors.Join(c.checkLines(file), c.checkClaims(file), c.checkNames(file), c.resolvePaths(file)); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Connector) checkLines(file *yamlfile.File) error {
	if len(c.Lines) == 0 {
		return file.Errorf("$.lines", "say which OpenCode lines the connector supports, like `lines: [1, 2]`")
	}
	for i, line := range c.Lines {
		if line != 1 && line != 2 {
			return file.Errorf(fmt.Sprintf("$.lines[%d]", i), "the lines are 1 and 2")
		}
	}
	slices.Sort(c.Lines)
	c.Lines = slices.Compact(c.Lines)
	return nil
}

func (c *Connector) checkClaims(file *yamlfile.File) error {
	var problems []error
	for i, profile := range c.Profiles {
		if err := suite.CheckProfile(profile); err != nil {
			problems = append(problems, file.Errorf(fmt.Sprintf("$.profiles[%d]", i), "%w", err))
		}
	}
	for i, rule := range c.Extras {
		if err := suite.CheckRules(rule); err != nil {
			problems = append(problems, file.Errorf(fmt.Sprintf("$.extras[%d]", i), "%w", err))
		}
	}
	return errors.Join(problems...)
}

// claims is nil, which means everything, for our own connector.
func (c *Connector) claims() *suite.Claims {
	if c.builtIn {
		return nil
	}
	return &suite.Claims{Profiles: c.Profiles, Extras: c.Extras}
}

func (c *Connector) checkNames(file *yamlfile.File) error {
	var problems []error
	check := func(section string, given map[string][]string, known []string) {
		for _, name := range slices.Sorted(maps.Keys(given)) {
			if !slices.Contains(known, name) {
				problems = append(problems, file.Errorf("$."+section+"."+name, "%q is not one of the %s: %s", name, section, strings.Join(known, ", ")))
			}
		}
	}
	check("commands", c.Commands, commandNames)
	check("flags", c.Flags, slices.Sorted(maps.Keys(flagVariables)))
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			problems = append(problems, file.Errorf("$.env", "%q cannot be the name of a variable", name))
		} else if slices.Contains(scratchVariables, name) {
			problems = append(problems, file.Errorf("$.env."+name, "%s is set by seatcheck, for each seat; leave it out", name))
		}
	}
	return errors.Join(problems...)
}

// resolvePaths makes the file's paths absolute, as the connector runs in a scratch folder.
func (c *Connector) resolvePaths(file *yamlfile.File) error {
	if len(c.Command) == 0 {
		return file.Errorf("$.command", "say how to run the connector, like `command: [node, ./launcher.js]`")
	}
	dir, err := filepath.Abs(filepath.Dir(file.Name))
	if err != nil {
		return err
	}
	var problems []error
	resolve := func(place, word string) string {
		if !strings.HasPrefix(word, "./") && !strings.HasPrefix(word, "../") {
			return word
		}
		word = filepath.Join(dir, word)
		if _, err := os.Stat(word); err != nil {
			problems = append(problems, file.Errorf(place, "%s does not exist; a path is relative to this file", word))
		}
		return word
	}
	resolveAll := func(place string, words []string) {
		for i, word := range words {
			words[i] = resolve(fmt.Sprintf("%s[%d]", place, i), word)
		}
	}

	for i, word := range c.Command {
		// The ./ is easily left out before a script. A bare first word is looked up on PATH, as in a shell.
		if info, err := os.Stat(filepath.Join(dir, word)); err == nil && !info.IsDir() && !filepath.IsAbs(word) && (i > 0 || strings.Contains(word, "/")) {
			c.Command[i] = "./" + word
		}
	}
	resolveAll("$.command", c.Command)
	for _, name := range commandNames {
		resolveAll("$.commands."+name, c.Commands[name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		c.Env[name] = resolve("$.env."+name, c.Env[name])
	}
	if len(problems) > 0 {
		return errors.Join(problems...)
	}
	if c.Command[0], err = findExecutable(c.Command[0]); err != nil {
		return file.Errorf("$.command[0]", "%w; give the executable and each argument as an entry of its own", err)
	}
	return nil
}

func findExecutable(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
