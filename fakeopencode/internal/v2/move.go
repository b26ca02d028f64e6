package v2

import (
	"os"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type moveBody struct {
	Directory string `json:"directory" shape:"as=AbsolutePath"`
	delivery
}

type destination struct {
	Location  locationRef `json:"location"`
	ProjectID string      `json:"projectID"`
	Subpath   string      `json:"subpath"`
}

func destinationOf(directory string) destination {
	return destination{Location: locationRef{directory}, ProjectID: projectID(directory)}
}

// moveSession puts the move into the inbox, to be made between two steps.
func (d *Dialect) moveSession(_ *api.Call, s *engine.Session, sent moveBody) (any, error) {
	directory := strings.TrimSpace(sent.Directory)
	if directory == "~" || strings.HasPrefix(directory, "~/") {
		directory = d.Source.Getenv("HOME") + directory[1:]
	}
	directory = config.Resolve(s.Directory, directory)
	if info, err := os.Stat(directory); err != nil {
		return nil, refuse("Directory does not exist: " + directory)
	} else if !info.IsDir() {
		return nil, refuse("Not a directory: " + directory)
	}
	d.Open(directory)
	m := d.newItem(s, move, "", "", destinationOf(directory))
	detailOf(m).queued = sent.Delivery == queue
	d.Enqueue(m)
	d.wake(s)
	return nil, nil
}

func (d *Dialect) makeMove(s *engine.Session, to destination) {
	fields := struct {
		destination
		Previous destination `json:"previous"`
	}{to, destinationOf(s.Directory)}
	event := d.change(s, inside, "session.moved", to)
	s.Directory = to.Location.Directory
	d.record(s, event, "location-switched", fields).Text = "The working directory has been changed to " + s.Directory + "."
}
