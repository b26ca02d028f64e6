package cli_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/seatcheck/seatcheck/scenarios/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"seatcheck": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

func TestCommands(t *testing.T) {
	if testing.Short() {
		t.Skip("runs commands in child processes")
	}
	testscript.Run(t, testscript.Params{Dir: "testdata"})
}
