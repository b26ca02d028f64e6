//go:build !linux

package proctree

import "github.com/shirou/gopsutil/v4/process"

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
