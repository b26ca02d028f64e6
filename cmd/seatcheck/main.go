// Command seatcheck checks Cotal connectors against OpenCode. Started under the
// name seat, it is that command: the process and live tiers run it so.
package main

import (
	"os"
	"path/filepath"

	seat "github.com/seatcheck/seatcheck/connector/cli"
	"github.com/seatcheck/seatcheck/scenarios/cli"
)

func main() {
	if filepath.Base(os.Args[0]) == "seat" {
		os.Exit(seat.Main(os.Args[1:]))
	}
	os.Exit(cli.Main(os.Args[1:]))
}
