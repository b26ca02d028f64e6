package proctree

import (
	"bytes"
	"os"
	"strconv"
)

// family reads who is whose child now. It reads /proc itself: gopsutil also works
// out each process's start time, at many times the cost.
func family() (childrenOf func(parent int) []int) {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The fields are: pid (name) state parent. A name can hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], pid)
		}
	}
	return func(parent int) []int { return children[parent] }
}
