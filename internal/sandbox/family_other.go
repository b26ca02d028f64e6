//go:build !linux

package sandbox

import "github.com/shirou/gopsutil/v4/process"

// adoptOrphans does nothing, as only Linux can. Elsewhere a process escapes the
// keeper if it has left the program's group and its parent has ended.
func adoptOrphans() error { return nil }

// family reads who is whose child now.
func family() (childrenOf func(parent int) []int) {
	children := map[int][]int{}
	all, _ := process.Processes()
	for _, p := range all {
		if parent, err := p.Ppid(); err == nil {
			children[int(parent)] = append(children[int(parent)], int(p.Pid))
		}
	}
	return func(parent int) []int { return children[parent] }
}
