// Command seatcheck checks Cotal connectors against OpenCode. Started under the
// name seat, opencode or fakeopencode, it is that command: the process and live
// tiers and the fidelity check run it so.
package main

import (
	"os"
	"path/filepath"

	seat "github.com/seatcheck/seatcheck/connector/cli"
	fake "github.com/seatcheck/seatcheck/fakeopencode/cli"
	"github.com/seatcheck/seatcheck/scenarios/cli"
)

func main() {
	switch filepath.Base(os.Args[0]) {
	case "seat":
		os.Exit(seat.Main(os.Args[1:]))
	case "opencode", "fakeopencode":
		os.Exit(fake.Main(os.Args[1:]))
	}
	os.Exit(cli.Main(os.Args[1:]))
}
