package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// line is a --line flag. Zero is both lines.
type line int

func (*line) Type() string     { return "1|2" }
func (l *line) String() string { return strings.TrimPrefix(strconv.Itoa(int(*l)), "0") }

func (l *line) Set(value string) error {
	if value != "1" && value != "2" {
		return errors.New("the lines are 1 and 2")
	}
	*l = line(value[0] - '0')
	return nil
}

func (l *line) addFlag(command *cobra.Command) {
	command.Flags().Var(l, "line", "only this OpenCode line")
	completeFlag(command, "line", "1", "2")
}

func (l line) has(other int) bool { return l == 0 || int(l) == other }

// shard is a --shard flag: the index-th of count equal parts, from 1. The zero value is the whole.
type shard struct{ index, count int }

func (*shard) Type() string { return "I/N" }

func (s *shard) String() string {
	if s.count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.index, s.count)
}

func (s *shard) Set(value string) error {
	_, err := fmt.Sscanf(value+"\n", "%d/%d\n", &s.index, &s.count)
	if err != nil || s.index < 1 || s.index > s.count {
		return errors.New("a shard is I/N, with I from 1 to N")
	}
	return nil
}

// has reports whether the n-th piece of work, from 0, is this shard's.
func (s shard) has(n int) bool { return s.count == 0 || n%s.count == s.index-1 }

// completeFlag has the shell offer a flag's values.
func completeFlag[T ~string](command *cobra.Command, flag string, values ...T) {
	var words []string
	for _, value := range values {
		words = append(words, string(value))
	}
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// newProgress is a bar on standard error, if that is a terminal. A total of -1 is unknown.
func newProgress(total int, what string) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription(what),
		progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(),
	)
}

// writeFile writes the file that a flag names, if it names one.
func writeFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// emptyFiles is called before the work, so that a path which cannot be written
// costs no run, and a run that is killed leaves no earlier report to be taken for its own.
func emptyFiles(paths ...string) error {
	var problems []error
	for _, path := range paths {
		problems = append(problems, writeFile(path, func(io.Writer) error { return nil }))
	}
	return errors.Join(problems...)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
