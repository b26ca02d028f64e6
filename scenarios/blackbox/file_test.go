//go:build unix

package blackbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/sandbox"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

const leastFile = "version: 1\nlines: [1]\ncommand: [sh]\n"

// writeConnector writes a connector file beside a script named launcher.sh.
func writeConnector(tb testing.TB, text, script string) string {
	tb.Helper()
	dir := tb.TempDir()
	path := filepath.Join(dir, "mine.yaml")
	if err := errors.Join(os.WriteFile(path, []byte(text), 0o600), os.WriteFile(filepath.Join(dir, "launcher.sh"), []byte(script), 0o600)); err != nil {
		tb.Fatal(err)
	}
	return path
}

func TestPathsAreRelativeToTheFile(t *testing.T) {
	g := NewWithT(t)
	path := writeConnector(t, "version: 1\nlines: [2, 1, 2]\ncommand: [sh, launcher.sh, go]\nenv: {HERE: ./, LEVEL: 3}\n", "")
	dir := filepath.Dir(path)

	connector, err := Read(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(connector.Name).To(Equal("mine"))
	g.Expect(connector.Lines).To(HaveExactElements(1, 2))
	g.Expect(connector.Command).To(HaveExactElements(HaveSuffix("/sh"), filepath.Join(dir, "launcher.sh"), "go"))
	g.Expect(connector.Env).To(Equal(map[string]string{"HERE": dir, "LEVEL": "3"}))
}

func TestMistakesAreReportedWithTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"lines: [1]\ncommand: [sh]":                      "mine.yaml:1:1: this seatcheck reads connector files that start with `version: 1`",
		"version: 2\nfuture: true":                       "mine.yaml:1:10: this seatcheck reads",
		"version: 1\ncommand: [sh]":                      "like `lines: [1, 2]`",
		"version: 1\nlines: [1, 3]\ncommand: [sh]":       "mine.yaml:2:12: the lines are 1 and 2",
		"version: 1\nlines: [1]":                         "say how to run the connector",
		"version: 1\nlines: [1]\ncommand: [sh, ./gone]":  "mine.yaml:3:15: ",
		"version: 1\nlines: [1]\ncommand: [sh launcher]": "as an entry of its own",
		"version: 1\nlines: [1]\ncommand: sh launcher":   "mine.yaml:3:10: ",
		leastFile + "profile: [once]":                    "mine.yaml:4:1: unknown field \"profile\"",
		leastFile + "profiles: [onse]":                   "mine.yaml:4:12: \"onse\" is not one of the profiles",
		leastFile + "extras: [batch.rety]":               "no rule has the id \"batch.rety\"",
		leastFile + "flags: {--no-events: [-q]}":         "is not one of the flags",
		leastFile + "commands: {run: []}":                "is not one of the commands",
		leastFile + "env: {HOME: /root}":                 "HOME is set by seatcheck",
	} {
		NewWithT(t).Expect(Read(writeConnector(t, text, ""))).Error().To(MatchError(ContainSubstring(want)), text)
	}
}

func TestFlagsAreSpelledAsTheConnectorDoes(t *testing.T) {
	g := NewWithT(t)
	connector := &Connector{
		Command: []string{"c"}, Commands: map[string][]string{"spawn": {"run"}, "models": {"ls"}}, Profiles: []string{"events"},
		Flags: map[string][]string{"model": {"-o", "model="}, "resume": {"-r"}},
	}
	invocation := func(spec rig.SeatSpec) (string, error) {
		args, env, err := connector.invocation(rig.Launch{SeatSpec: spec})
		return strings.Join(append(env, args...), " "), err
	}

	g.Expect(invocation(rig.SeatSpec{Line: 1, Args: []string{"--model", "p/m", "--resume=s", "--variant", "high"}})).
		To(Equal("COTAL_VARIANT=high c run -o model=p/m -r s"))
	g.Expect(invocation(rig.SeatSpec{Line: 2})).To(Equal("COTAL_EVENTS=0 c run"), "events are core on 1.x only")
	g.Expect(invocation(rig.SeatSpec{Line: 2, Env: map[string]string{"COTAL_EVENTS": "1"}})).To(Equal("c run"))
	g.Expect(invocation(rig.SeatSpec{Line: 2, Command: "models"})).To(Equal("c ls"))
	g.Expect(invocation(rig.SeatSpec{Command: "mcpx"})).Error().To(MatchError(ContainSubstring("no key commands.mcpx")))
	g.Expect(invocation(rig.SeatSpec{Args: []string{"--mcpx"}})).Error().To(MatchError("needs flags.mcpx in the connector file"))
}

// readOwn reads the file of our own connector, given the folder that holds seat.
func readOwn(t *testing.T, bin string) *Connector {
	t.Helper()
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	connector, err := Read("../../fixtures/connectors/seat.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return connector
}

func TestOurOwnFileIsSparedNoScenario(t *testing.T) {
	g := NewWithT(t)
	bin := t.TempDir()
	g.Expect(sandbox.WriteExecutable(filepath.Join(bin, "seat"), "#!/bin/sh\n")).To(Succeed())
	connector := readOwn(t, bin)

	for _, scenario := range scenarios.Catalogue() {
		for _, rule := range scenario.Rules {
			g.Expect(connector.claims().Asks(rule, scenario.Line)).To(BeTrue(), "seat.yaml does not claim %s", rule)
		}
		if scenario.Needs&scenarios.VirtualTime == 0 {
			g.Expect(connector.invocation(rig.Launch{SeatSpec: scenario.Seat})).Error().NotTo(HaveOccurred(), scenario.FullName())
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(leastFile + "env: {A: ./}\nflags: {model: [-m]}\ncommands: {models: []}\n")
	f.Fuzz(func(t *testing.T, text string) {
		path := writeConnector(t, text, "")
		if _, err := Read(path); err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
