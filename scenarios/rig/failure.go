package rig

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Failure is why a run could not go on.
type Failure struct {
	Reason string
	// Setup is set when the run could not be staged, which says nothing about the connector's rules.
	Setup bool
	// Unsupported is set, with Setup, when the subject has no way to do what the scenario asks.
	Unsupported bool
	// Unstaged is set when a lawful seat may act so that the situation does not arise.
	Unstaged bool
	// NeverJoined is set when a seat did not take its place on the mesh.
	NeverJoined bool
}

func (f *Failure) Error() string { return f.Reason }

// Fail ends the run: the seat did not do what was expected.
func Fail(format string, args ...any) {
	panic(&Failure{Reason: fmt.Sprintf(format, args...)})
}

// CannotStage ends the run with no verdict of its own: what it was to check did not come about.
func CannotStage(format string, args ...any) {
	panic(&Failure{Reason: fmt.Sprintf(format, args...), Unstaged: true})
}

// Catch calls run and returns the failure that ended it, if one did. Any other panic
// is a mistake in the scenario or the rig, and must not end the scenarios beside it.
func Catch(run func()) (failure *Failure) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Failure:
			failure = cause
		default:
			failure = &Failure{Reason: fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()), Setup: true}
		}
	}()
	run()
	return nil
}

// check ends the run if the rig itself could not do something.
func check(err error) {
	if errors.Is(err, errors.ErrUnsupported) {
		panic(&Failure{Reason: err.Error(), Setup: true, Unsupported: true})
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		panic(failure)
	}
	if err != nil {
		panic(&Failure{Reason: "the rig: " + err.Error(), Setup: true})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
