// Package pool runs jobs side by side: in goroutines, or under virtual time in child
// processes. A process can hold only one broker that way, and a connector that panics takes it down.
package pool

import (
	"iter"
	"sync"
)

// Run gives each job to the first free one of size slots, and calls done with each
// result, one at a time. It asks for a job only when a slot is free.
func Run[Job, Result any](size int, jobs iter.Seq[Job], work func(slot int, job Job) Result, done func(Result)) {
	var (
		working sync.WaitGroup
		mu      sync.Mutex
	)
	free, next := make(chan int, max(size, 1)), 0
	for slot := 1; slot < size; slot++ {
		free <- slot
	}
	for job := range jobs {
		slot := next
		working.Go(func() {
			result := work(slot, job)
			mu.Lock()
			defer mu.Unlock()
			done(result)
			free <- slot
		})
		next = <-free
	}
	working.Wait()
}

// Processes holds a process for each slot. Each starts with its first job.
type Processes[Job, News any] []Process[Job, News]

// NewProcesses prepares size processes that run a command.
func NewProcesses[Job, News any](size int, command []string) Processes[Job, News] {
	all := make(Processes[Job, News], max(size, 1))
	for i := range all {
		all[i].Command = command
	}
	return all
}

// Stop ends them all.
func (all Processes[Job, News]) Stop() {
	for i := range all {
		all[i].Stop()
	}
}
