// Command seat puts an OpenCode agent on a Cotal mesh.
package main

import (
	"os"

	"github.com/seatcheck/seatcheck/connector/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
