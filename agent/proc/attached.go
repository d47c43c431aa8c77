package proc

import (
	"context"
	"os/exec"
)

// Attached runs a program for the user, such as their editor or clipboard tool, and waits for it. Unlike other
// children it shares stoker's process group, and so its terminal, and what it leaves running outlives stoker.
func (r *Runner) Attached(ctx context.Context, c Cmd) error {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env = c.Dir, append(r.Environ(), c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stdout
	return cmd.Run()
}
