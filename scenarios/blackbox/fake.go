package blackbox

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"github.com/seatcheck/seatcheck/fakeopencode"
	fakecli "github.com/seatcheck/seatcheck/fakeopencode/cli"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/sandbox"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// fakeArgument, as the first argument, makes this executable act as the fake.
// The rig's URL follows it, and then OpenCode's own arguments.
const fakeArgument = "--seatcheck-as-opencode"

func init() {
	if len(os.Args) < 3 || os.Args[1] != fakeArgument {
		return
	}
	rigURL, args := os.Args[2], os.Args[3:]
	os.Exit(fakecli.Run(args, func(address, password string) error {
		answer, err := http.PostForm(rigURL+announcePath, url.Values{"url": {address}, "password": {password}})
		if err != nil {
			return err
		}
		return answer.Body.Close()
	}))
}

// installFake writes bin/opencode. Its gates and faults are in its script, so
// they are set before the connector can reach it.
func installFake(launch rig.Launch, bin, rigURL string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	behaviour, err := (&script.Script{Remote: rigURL + modelPath, Gates: launch.Gates, Faults: launch.Faults}).Marshal()
	if err != nil {
		return err
	}
	scriptPath := filepath.Join(bin, "opencode.yaml")
	version := cmp.Or(launch.Version, map[int]string{1: fakeopencode.Version1, 2: fakeopencode.Version2}[launch.Line])
	wrapper := fmt.Sprintf("#!/bin/sh\nexport FAKEOPENCODE_VERSION=%s FAKEOPENCODE_SCRIPT=%s\nexec %s %s %s \"$@\"\n",
		shellquote.Join(version), shellquote.Join(scriptPath), shellquote.Join(self), fakeArgument, rigURL)
	return errors.Join(os.WriteFile(scriptPath, behaviour, 0o600), sandbox.WriteExecutable(filepath.Join(bin, "opencode"), wrapper))
}

// announcements tells the rig of each server that a seat starts. Only one of them is its host.
func announcements(hosted func(control.Control)) http.Handler {
	return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		hosted(fakeopencode.Connect(r.FormValue("url"), r.FormValue("password")))
	})
}
