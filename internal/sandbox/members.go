package sandbox

import (
	"os"
	"slices"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/seatcheck/seatcheck/internal/proctree"
)

// Member is one live process of a program.
type Member struct {
	PID int
	// Args is empty while the process execs or exits.
	Args []string
}

// Members is a set of processes, parents before their children.
type Members []Member

// Where keeps the members that pass a test.
func (m Members) Where(keep func(Member) bool) Members {
	return slices.DeleteFunc(slices.Clone(m), func(member Member) bool { return !keep(member) })
}

// Signal signals each member that is still there.
func (m Members) Signal(signal os.Signal) {
	for _, member := range m {
		if found, err := os.FindProcess(member.PID); err == nil {
			_ = found.Signal(signal)
			_ = found.Release()
		}
	}
}

func descendants(root int) Members {
	var members Members
	for _, pid := range proctree.Descendants(root) {
		member := &process.Process{Pid: int32(pid)}
		if status, err := member.Status(); err == nil && !slices.Contains(status, process.Zombie) {
			args, _ := member.CmdlineSlice()
			members = append(members, Member{PID: pid, Args: args})
		}
	}
	return members
}
