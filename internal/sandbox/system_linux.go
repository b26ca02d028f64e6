package sandbox

import "golang.org/x/sys/unix"

// adoptOrphans makes this process, and not init, the parent of its abandoned descendants.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// ForbidWrites makes each write of a process to a file fail, as on a full disk, or allows them again.
func ForbidWrites(pid int, forbid bool) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &limit); err != nil {
		return err
	}
	if limit.Cur = limit.Max; forbid {
		limit.Cur = 0
	}
	return unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil)
}
