package proc

import "syscall"

// dieWithParent ends the child even when stoker is killed outright.
func dieWithParent(attr *syscall.SysProcAttr, tidy bool) {
	if attr.Pdeathsig = syscall.SIGKILL; tidy {
		attr.Pdeathsig = syscall.SIGTERM
	}
}
