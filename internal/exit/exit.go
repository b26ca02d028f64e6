// Package exit turns the errors of a command into its exit code.
package exit

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// The codes that every command shares.
const (
	Passed      = 0
	Failed      = 1 // a failed check or a refusal
	CouldNotRun = 2 // bad usage, or a setup that did not work
)

type coded struct {
	code  int
	cause error
}

func (c coded) Unwrap() error { return c.cause }

func (c coded) Error() string {
	if c.cause == nil {
		return fmt.Sprintf("exit status %d", c.code)
	}
	return c.cause.Error()
}

// With gives err an exit code. With a nil err, [Run] exits without a message.
func With(code int, err error) error { return coded{code, err} }

// Usage marks err as bad usage or a setup that could not run. A nil err stays nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return With(CouldNotRun, err)
}

// Code is the exit code for err: its own if it has one, else [Failed].
func Code(err error) int {
	if err == nil {
		return Passed
	}
	if c, ok := errors.AsType[coded](err); ok {
		return c.code
	}
	return Failed
}

// Run executes root with args, prints its error, and returns the exit code.
// An error from before a command began to run is bad usage.
func Run(root *cobra.Command, args []string) int {
	began := false
	root.PersistentPreRun = func(*cobra.Command, []string) { began = true }
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	command, err := root.ExecuteC()
	if err != nil && !began {
		err = Usage(fmt.Errorf("%w\nSee '%s --help'", err, command.CommandPath()))
	}
	if c, ok := errors.AsType[coded](err); err != nil && (!ok || c.cause != nil) {
		root.PrintErrf("%s: %v\n", root.Name(), err)
	}
	return Code(err)
}
