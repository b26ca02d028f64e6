package v1

import (
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
)

// previewRoutes are those under /api, where 1.x shows an early form of the 2.x API.
// It has a runner and a catalog of its own, which know only hosted models. The fake
// has neither, so the catalog's listings are empty.
func previewRoutes() map[string]handler {
	return map[string]handler{
		"v2.health.get":       func(*Dialect, *api.Call) (any, error) { return map[string]bool{"healthy": true}, nil },
		"v2.location.get":     func(d *Dialect, call *api.Call) (any, error) { return d.location(call), nil },
		"v2.agent.list":       (*Dialect).emptyListing,
		"v2.command.list":     (*Dialect).emptyListing,
		"v2.integration.list": (*Dialect).emptyListing,
		"v2.model.list":       (*Dialect).emptyListing,
		"v2.provider.list":    (*Dialect).emptyListing,
		"v2.reference.list":   (*Dialect).emptyListing,
		"v2.skill.list":       (*Dialect).emptyListing,
	}
}

type location struct {
	Directory string `json:"directory"`
	Project   struct {
		ID        string `json:"id"`
		Directory string `json:"directory"`
	} `json:"project"`
}

func (d *Dialect) location(call *api.Call) *location {
	here := &location{Directory: resolve(d.directory(call), call.URL.Query().Get("location[directory]"))}
	here.Project.ID, here.Project.Directory = globalProject, globalWorktree
	return here
}

type previewAnswer struct {
	Location *location `json:"location,omitempty"`
	Data     any       `json:"data"`
}

func (d *Dialect) emptyListing(call *api.Call) (any, error) {
	return previewAnswer{d.location(call), []struct{}{}}, nil
}
