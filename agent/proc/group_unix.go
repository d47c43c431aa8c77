//go:build unix

package proc

import (
	"os"
	"slices"
	"syscall"
	"time"
)

// grace is how long a group has to clean up between SIGTERM and SIGKILL.
const grace = 300 * time.Millisecond

// ownGroup starts a new session, so the child cannot read stoker's terminal either.
func ownGroup(tidy bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	dieWithParent(attr, tidy)
	return attr
}

func groupAlive(pid int) bool { return syscall.Kill(-pid, 0) == nil }

func endGroups(pids ...int) {
	for _, pid := range pids {
		_ = syscall.Kill(-pid, syscall.SIGTERM) // it may be gone
	}
	for deadline, pause := time.Now().Add(grace), time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, grace/10) {
		if !slices.ContainsFunc(pids, groupAlive) {
			return
		}
		if onlyZombies(pids) {
			break
		}
		time.Sleep(pause)
	}
	for _, pid := range pids {
		_ = syscall.Kill(-pid, syscall.SIGKILL)
	}
}

// exitCode follows the shell: 128 plus the signal that ended the child.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
