package rig

import (
	"errors"
	"fmt"
)

// Failure is why a run could not go on.
type Failure struct {
	Reason string
	// Setup is set when the run could not be staged, which says nothing about the connector's rules.
	Setup bool
	// Unsupported is set, with Setup, when the subject has no way to do what the scenario asks.
	Unsupported bool
	// NeverJoined is set when a seat did not appear on the mesh.
	NeverJoined bool
}

func (f *Failure) Error() string { return f.Reason }

// Fail ends the run: the seat did not do what was expected.
func Fail(format string, args ...any) {
	panic(&Failure{Reason: fmt.Sprintf(format, args...)})
}

// Catch calls run and returns the failure that ended it, if one did.
func Catch(run func()) (failure *Failure) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Failure:
			failure = cause
		default:
			panic(cause)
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
	if err != nil {
		panic(&Failure{Reason: "the rig: " + err.Error(), Setup: true})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
