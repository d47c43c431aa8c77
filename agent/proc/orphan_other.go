//go:build unix && !linux

package proc

import "syscall"

// dieWithParent does nothing: only Linux can tie a child to its parent.
func dieWithParent(*syscall.SysProcAttr, bool) {}

func onlyZombies([]int) bool { return false }
