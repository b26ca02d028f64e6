// Package bubble runs code that uses an embedded broker under virtual time.
package bubble

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"testing/synctest"
)

// oneAtATime is needed because nats-server has a goroutine that all servers of
// a process share. For the same reason no real-time broker may run beside a bubble.
var oneAtATime sync.Mutex

// Run calls work in a synctest bubble. It returns an error if work panics, or leaves goroutines behind.
func Run(t *testing.T, work func()) (err error) {
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v\n%s", cause, stacks(true))
		}
	}()
	// On one processor goroutines take their turns in the same order each time,
	// and no collection waits for a thread that a busy machine has set aside.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// Little of the heap is live, so collecting less often costs few megabytes.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	// nats.go keeps timers in a sync.Pool, and one from an earlier bubble is fatal.
	// It takes two collections to empty a pool.
	runtime.GC()
	runtime.GC()
	synctest.Test(t, func(*testing.T) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, stacks(false))
			}
		}()
		work()
	})
	return err
}

func stacks(all bool) []byte {
	buffer := make([]byte, 64<<10)
	return buffer[:runtime.Stack(buffer, all)]
}

// T gives a program that is not a test the *testing.T which synctest asks for.
// It belongs to a test that never ends, so nothing is reported and the program exits by itself.
var T = sync.OnceValue(func() *testing.T {
	given := make(chan *testing.T)
	lend := testing.InternalTest{Name: "seatcheck", F: func(t *testing.T) {
		given <- t
		select {}
	}}
	matchAll := func(string, string) (bool, error) { return true, nil }
	if testing.Testing() && flag.Parsed() {
		// In a benchmark, a second Main would start the profiles again.
		go testing.RunTests(matchAll, []testing.InternalTest{lend})
	} else {
		_ = flag.CommandLine.Parse(nil) // or package testing would read the program's arguments
		go testing.Main(matchAll, []testing.InternalTest{lend}, nil, nil)
	}
	return <-given
})
