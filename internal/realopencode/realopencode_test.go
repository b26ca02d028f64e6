package realopencode_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/realopencode"
)

func executable(t *testing.T, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "opencode")
	NewWithT(t).Expect(os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700)).To(Succeed())
	return path
}

func TestInspectReadsBothLines(t *testing.T) {
	g := NewWithT(t)
	for printed, want := range map[string]realopencode.Binary{
		"1.19.5":               {Version: "1.19.5", Line: 1},
		"opencode v2.3.0-beta": {Version: "2.3.0-beta", Line: 2},
	} {
		want.Path = executable(t, "echo "+printed)
		g.Expect(realopencode.Inspect(t.Context(), want.Path)).To(Equal(want))
	}
}

func TestInspectRefusesAnotherProgram(t *testing.T) {
	_, err := realopencode.Inspect(t.Context(), executable(t, "echo git version 2.50.0"))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`printed "git version 2.50.0"`)))
}

func TestServeStartsAndStops(t *testing.T) {
	g := NewWithT(t)
	binary := realopencode.Binary{Path: executable(t, `echo "server listening on http://$3:$5"; exec sleep 60`)}
	server, err := binary.Serve(t.Context(), realopencode.Options{Home: t.TempDir()})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(server.URL).To(MatchRegexp(`^http://127\.0\.0\.1:\d+$`))

	server.Stop()
	g.Expect(syscall.Kill(server.PID, 0)).To(MatchError(syscall.ESRCH))
}

func TestServeTriesAnotherPort(t *testing.T) {
	binary := realopencode.Binary{Path: executable(t, `mkdir ~/tried && { echo ServeError >&2; exit 1; }; echo "server listening on $5"`)}
	server, err := binary.Serve(t.Context(), realopencode.Options{Home: t.TempDir()})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	server.Stop()
}

func TestServeShowsWhyAServerEnded(t *testing.T) {
	binary := realopencode.Binary{Path: executable(t, "echo ServeError >&2; exit 1")}
	_, err := binary.Serve(t.Context(), realopencode.Options{Home: t.TempDir()})
	NewWithT(t).Expect(err).To(MatchError(HaveSuffix("ended before it listened\nServeError")))
}
