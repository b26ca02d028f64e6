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

// A File is a race, and the path from which it was read.
type File struct {
	Path string
	Race
}

// ReadAll reads race files. A folder stands for the YAML files in it.
func ReadAll(paths ...string) (list []File, err error) {
	var problems []error
	for _, path := range paths {
		files, err := raceFiles(path)
		problems = append(problems, err)
		for _, file := range files {
			r, err := Read(file)
			list, problems = append(list, File{file, r}), append(problems, err)
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return list, nil
}

// Scenarios is [ReadAll] that gives a scenario for each file.
func Scenarios(paths ...string) (list []suite.Scenario, err error) {
	files, err := ReadAll(paths...)
	for _, file := range files {
		list = append(list, file.Scenario(NameOf(file.Path)))
	}
	return list, err
}

// NameOf is the name of a race file's scenario: "race/" and the file's name.
func NameOf(path string) string {
	return "race/" + strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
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

// Scenario plays the race. Only the invariants judge it.
func (r Race) Scenario(name string) suite.Scenario {
	s := suite.Scenario{
		Name: name, Line: r.Line, Uses: r.uses(), Race: true, Manual: true,
		Slow: true, // Healing may take an ack wait, whatever the moves take.
		Run:  func(_ gomega.Gomega, w *suite.World) { r.Play(w) },
	}
	if r.usesFake() {
		s.Needs |= suite.Fake
	}
	if r.steersEarly() {
		s.Needs |= suite.VirtualTime
	}
	return s
}
