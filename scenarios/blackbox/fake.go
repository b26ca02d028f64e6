package blackbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/seatcheck/seatcheck/fakeopencode"
	fakecli "github.com/seatcheck/seatcheck/fakeopencode/cli"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/exit"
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
	if err := announce(rigURL, args); err != nil {
		fmt.Fprintln(os.Stderr, "opencode:", err)
		os.Exit(exit.CouldNotRun)
	}
	os.Exit(fakecli.Main(args))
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

// announce tells the rig where a server is about to listen, and with what password.
func announce(rigURL string, args []string) error {
	if !slices.Contains(args, "serve") {
		return nil
	}
	var port string
	for i, arg := range args {
		if joined, found := strings.CutPrefix(arg, "--port="); found {
			port = joined
		} else if i > 0 && args[i-1] == "--port" {
			port = arg
		}
	}
	if port == "" || port == "0" {
		return errors.New("the launch contract has the connector choose the port: opencode serve --port <n>")
	}
	answer, err := http.PostForm(rigURL+announcePath, url.Values{"port": {port}, "password": {os.Getenv("OPENCODE_SERVER_PASSWORD")}})
	if err != nil {
		return err
	}
	return answer.Body.Close()
}

// announcements hands the rig the first server of a seat's life.
func announcements(life context.Context, hosted func(control.Control)) http.Handler {
	var first sync.Once
	return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		first.Do(func() {
			hosted(&startingFake{fakeopencode.Connect("http://127.0.0.1:"+r.FormValue("port"), r.FormValue("password")), life})
		})
	})
}

// startingFake controls a server that may not be listening yet.
type startingFake struct {
	control.Control
	life context.Context
}

// awaitListening returns once the server answers, or will never.
func (f *startingFake) awaitListening(ctx context.Context) {
	const pause = 10 * time.Millisecond
	for ctx.Err() == nil && f.life.Err() == nil {
		if _, err := f.Parked(ctx); err == nil {
			return
		}
		time.Sleep(pause)
	}
}

func (f *startingFake) Follow(ctx context.Context, after int, each func(control.Entry)) error {
	f.awaitListening(ctx)
	return f.Control.Follow(ctx, after, each)
}

func (f *startingFake) Wait(ctx context.Context, match control.Match) (control.Parked, error) {
	f.awaitListening(ctx)
	return f.Control.Wait(ctx, match)
}
