package fakeopencode

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	v1 "github.com/seatcheck/seatcheck/fakeopencode/internal/v1"
	v2 "github.com/seatcheck/seatcheck/fakeopencode/internal/v2"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

const routesPreface = `# Routes

The operations of real OpenCode that the fake models, and those that answer 501 with
their name. Any other path gets the real server's answer for an unknown route. Gates and
faults name an operation as this page does.

This page is generated from the route tables: ` + "`UPDATE=1 go test ./fakeopencode -run Generated`" + `.
`

func TestGeneratedRoutesPage(t *testing.T) {
	testtools.Generated(t, "docs/routes.md", routesPreface+routesSection(Version2, v2.Routes())+routesSection(Version1, v1.Routes()))
}

func routesSection(version string, routes []api.Route) string {
	var table strings.Builder
	var missing []string
	for _, route := range routes {
		if route.Modelled {
			fmt.Fprintf(&table, "| `%s` | `%s %s` |\n", route.Operation, route.Method, route.Path)
		} else {
			missing = append(missing, "`"+route.Operation+"`")
		}
	}
	slices.Sort(missing)
	return fmt.Sprintf("\n## OpenCode %s\n\n%d of %d operations are modelled.\n\n| Operation | Route |\n|---|---|\n%s\nThese answer 501: %s.\n",
		version, len(routes)-len(missing), len(routes), &table, strings.Join(missing, ", "))
}
