package endtoend_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seatcheck/seatcheck/internal/testtools"
)

// BenchmarkCommands times whole commands, from exec to exit, on a usual input and on one ten times its size.
func BenchmarkCommands(b *testing.B) {
	dir := b.TempDir()
	for _, command := range []string{"seatcheck", "fakeopencode", "seat"} {
		if err := os.Symlink(testtools.Build(b, command), filepath.Join(dir, command)); err != nil {
			b.Fatal(err)
		}
	}
	const turn, rule = "  - send: dm\n  - end: finish\n", "  - {when: {contains: deploy}, steps: [{text: Done.}]}\n"
	for name, content := range map[string]string{
		"20-moves.yaml":   "version: 1\nmoves:\n" + strings.Repeat(turn, 10),
		"200-moves.yaml":  "version: 1\nmoves:\n" + strings.Repeat(turn, 100),
		"100-rules.yaml":  "version: 1\nrules:\n" + strings.Repeat(rule, 100),
		"1000-rules.yaml": "version: 1\nrules:\n" + strings.Repeat(rule, 1000),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	for _, line := range []string{
		"seatcheck list",
		"seatcheck run v2/batch/wake",
		"seatcheck run v2/batch/wake --repeat 10",
		"seatcheck run",
		"seatcheck replay --line 2 20-moves.yaml --html page.html",
		"seatcheck replay --line 2 200-moves.yaml --html page.html",
		"seatcheck explore --schedules 100",
		"seatcheck explore --schedules 1000",
		"seatcheck fidelity v1/permission",
		"fakeopencode --version",
		"fakeopencode install bin --as 2.2.5 --script 100-rules.yaml",
		"fakeopencode install bin --as 2.2.5 --script 1000-rules.yaml",
		"seat models",
	} {
		b.Run(line, func(b *testing.B) {
			words := strings.Fields(line)
			for b.Loop() {
				command := exec.CommandContext(b.Context(), filepath.Join(dir, words[0]), words[1:]...)
				command.Dir = dir
				command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "COTAL_OPENCODE_BIN=" + filepath.Join(dir, "fakeopencode")}
				if output, err := command.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, output)
				}
			}
		})
	}
}
