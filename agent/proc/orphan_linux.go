package proc

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// dieWithParent ends the child even when stoker is killed outright.
func dieWithParent(attr *syscall.SysProcAttr, tidy bool) {
	if attr.Pdeathsig = syscall.SIGKILL; tidy {
		attr.Pdeathsig = syscall.SIGTERM
	}
}

// onlyZombies reports whether all that is left of some groups has ended. In a container, nobody may reap an orphan for a long time.
func onlyZombies(groups []int) bool {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, path := range stats {
		stat, _ := os.ReadFile(path) // it may just have gone
		var state rune
		var parent, group int
		_, _ = fmt.Sscanf(string(stat[bytes.LastIndexByte(stat, ')')+1:]), " %c %d %d", &state, &parent, &group)
		if state != 'Z' && slices.Contains(groups, group) {
			return false
		}
	}
	return stats != nil
}
