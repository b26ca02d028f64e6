package race

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// Scenarios turns race files into scenarios named "race/" and the file's name. A
// folder stands for the YAML files in it. Only the invariants judge a race.
func Scenarios(paths ...string) ([]suite.Scenario, error) {
	var (
		list     []suite.Scenario
		problems []error
	)
	for _, path := range paths {
		files, err := raceFiles(path)
		problems = append(problems, err)
		for _, file := range files {
			r, err := Read(file)
			problems = append(problems, err)
			list = append(list, raceScenario(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), r))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return list, nil
}

func raceFiles(path string) ([]string, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}, nil // reading it as a file will say what is wrong
	}
	var files []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if (extension == ".yaml" || extension == ".yml") && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if files == nil {
		return nil, fmt.Errorf("%s: the folder holds no .yaml file", path)
	}
	return files, nil
}

func raceScenario(name string, r Race) suite.Scenario {
	s := suite.Scenario{Name: "race/" + name, Line: r.Line, Manual: true, Run: func(_ gomega.Gomega, w *suite.World) { r.Play(w) }}
	if r.usesFake() {
		s.Needs |= suite.Fake
	}
	if r.steersEarly() {
		s.Needs |= suite.VirtualTime
	}
	return s
}
