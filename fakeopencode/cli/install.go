package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/exit"
)

func installCommand(s *settings) *cobra.Command {
	command := &cobra.Command{
		Use:     "install DIR",
		Short:   "Write DIR/opencode, which plays one version and script and needs no variable",
		Example: "  fakeopencode install ./bin --as 1.19.5 --script replies.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			path, err := install(s, args[0])
			if err == nil {
				fmt.Fprintln(command.OutOrStdout(), path)
			}
			return exit.Usage(err)
		},
	}
	command.Flags().StringVar(&s.Version, "as", s.Version, "the `VERSION` to play")
	command.Flags().StringVar(&s.Script, "script", s.Script, "the model's script, a YAML `FILE` that is read at each start")
	return command
}

// install copies this program to dir, with its settings beside it.
func install(s *settings, dir string) (string, error) {
	if err := s.pin(); err != nil {
		return "", err
	}
	target, err := filepath.Abs(filepath.Join(dir, "opencode"))
	if err != nil {
		return "", err
	}
	if runtime.GOOS == "windows" {
		target += ".exe"
	}
	if _, err := os.Stat(target + settingsSuffix); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Lstat(target); err == nil {
			return "", exit.With(exit.Failed, fmt.Errorf("%s exists and is not a fake; choose another folder", target))
		}
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return "", err
	}
	saved, _ := json.Marshal(s) // strings and a number
	if err := replaceFile(target+settingsSuffix, append(saved, '\n'), 0o644); err != nil {
		return "", err
	}
	return target, replaceFile(target, program, 0o755)
}

// pin checks the settings, and frees them from this process's directory and PATH.
func (s *settings) pin() error {
	if err := s.play(s.Version); err != nil {
		return fmt.Errorf("--as: %w", err)
	}
	if s.Bun == "" {
		s.Bun, _ = exec.LookPath("bun") // it may never be needed
	}
	if s.Script == "" {
		return nil
	}
	_, err := script.Read(s.Script)
	if err == nil {
		s.Script, err = filepath.Abs(s.Script)
	}
	return err
}

// replaceFile swaps in a whole new file, which works even while the old one runs.
func replaceFile(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial := fmt.Sprintf("%s.%d", path, os.Getpid())
	defer os.Remove(partial)
	if err := os.WriteFile(partial, data, mode); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
