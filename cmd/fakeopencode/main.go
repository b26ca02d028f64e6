// Command fakeopencode stands in for OpenCode: it takes OpenCode's arguments and serves its API with a scripted model.
package main

import (
	"os"

	"github.com/seatcheck/seatcheck/fakeopencode/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
