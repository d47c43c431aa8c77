package proc

import (
	"context"
	"os"
	"runtime"
	"strconv"
)

// Tether has a child's whole group killed once the child or stoker ends, even if stoker is killed outright.
// It costs a waiting shell, so it is for children that last the session. On Windows it does nothing.
func (r *Runner) Tether(child *Process) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	far, near, err := os.Pipe()
	if err != nil {
		return err
	}
	defer far.Close()
	go func() {
		<-child.Done()
		near.Close()
	}()
	// The subshell outlasts its parent, which dies with stoker. The last command keeps the two apart.
	const watch = `(read -r _; kill -s KILL -- "-$1"); :`
	_, err = r.Start(context.Background(), Cmd{Argv: []string{"/bin/sh", "-c", watch, "stoker-tether", strconv.Itoa(child.Pid)}, Stdin: far})
	return err
}
