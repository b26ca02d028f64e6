// Command seatcheck checks Cotal connectors against OpenCode.
package main

import (
	"os"

	"github.com/seatcheck/seatcheck/scenarios/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
