package launch

import (
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/seatcheck/seatcheck/internal/proctree"
)

// markVariable is in the server's environment, with a value of the launch's own. OpenCode puts each
// command in a session of its own, so only that tells the agent's commands once their parent has gone.
const markVariable = "SEAT_LAUNCH"

// EndLeftovers ends processes and their descendants, with SIGKILL after a grace. Each target is a pid,
// or the mark of a launch, which stands for all that have it in their environment.
func EndLeftovers(targets ...string) { end(findLeftovers(targets...)) }

func findLeftovers(targets ...string) (found []*process.Process) {
	pids, _ := process.Pids() // What cannot be listed or read is not ours to end.
	var ours []int
	for _, pid := range pids {
		env, _ := (&process.Process{Pid: pid}).Environ()
		if slices.ContainsFunc(targets, func(target string) bool {
			return target == strconv.Itoa(int(pid)) || slices.Contains(env, markVariable+"="+target)
		}) {
			ours = append(ours, int(pid))
		}
	}
	ours = append(ours, proctree.Descendants(ours...)...)
	slices.Sort(ours)
	for _, pid := range slices.Compact(ours) {
		if p, err := process.NewProcess(int32(pid)); err == nil && pid != os.Getpid() {
			found = append(found, p)
		}
	}
	return found
}

func end(processes []*process.Process) {
	// IsRunning goes by the time of the start too, so a pid that is used again is safe.
	ended := func(p *process.Process) bool {
		running, _ := p.IsRunning()
		return !running || !isAlive(p)
	}
	processes = slices.DeleteFunc(processes, ended)
	for _, p := range processes {
		_ = p.Terminate() // It may have ended meanwhile.
	}
	for deadline := time.Now().Add(killGrace); len(processes) > 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
		processes = slices.DeleteFunc(processes, ended)
	}
	for _, p := range processes {
		killTree(int(p.Pid))
	}
}
