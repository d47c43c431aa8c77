// Package proc starts every child process. A child gets a process group of its
// own, none of stoker's standard streams and no provider key, and it ends with stoker.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Runner starts children and ends those that are left. The zero value is ready.
type Runner struct {
	// Secret reports whether an environment variable holds a provider's key.
	Secret func(name string) bool

	mu     sync.Mutex
	groups map[int]bool
	jobs   []*Job
	closed bool
}

// A Cmd describes a child.
type Cmd struct {
	Argv    []string
	Dir     string
	Env     []string // NAME=value, added to the environment
	Stdin   io.Reader
	Stdout  io.Writer // nil discards
	Stderr  io.Writer // nil joins it to Stdout, in order
	Timeout time.Duration
	// Tidy lets the child clean up if stoker is killed: it gets SIGTERM, not SIGKILL.
	Tidy bool
}

// ErrTimeout says that a child ran past its Timeout and was ended.
var ErrTimeout = errors.New("timed out")

// An ExitError is a child's failure, with the end of its stderr where Output ran it.
type ExitError struct {
	Program string
	Code    int
	Stderr  string
}

func (e *ExitError) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("%s: exit status %d", e.Program, e.Code)
	}
	return e.Program + ": " + e.Stderr
}

// unattended keeps a child from waiting on a pager, an editor or a password.
var unattended = []string{
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "GIT_EDITOR=false", "EDITOR=false", "VISUAL=false",
	"GIT_TERMINAL_PROMPT=0", "GH_PROMPT_DISABLED=1", "TERM=dumb", "NO_COLOR=1",
}

// Environ returns stoker's environment without the provider keys.
func (r *Runner) Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return r.Secret != nil && r.Secret(name)
	})
}

// A Process is a running child.
type Process struct {
	Pid  int
	done chan struct{}
	err  error
}

// Done is closed once the child has ended and its output is written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns nil, an *ExitError, ErrTimeout, or the error of the context that ended the child.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Start starts a child. The end of ctx ends its whole process group. A missing
// program gives exec.ErrNotFound.
func (r *Runner) Start(ctx context.Context, c Cmd) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.SysProcAttr = c.Dir, ownGroup(c.Tidy)
	cmd.Env = slices.Concat(r.Environ(), unattended, c.Env)
	if c.Dir != "" {
		cmd.Env = append(cmd.Env, "PWD="+c.Dir)
	}
	cmd.Stdin, cmd.WaitDelay = c.Stdin, lingering
	pipes, err := connect(cmd, c)
	if err == nil {
		err = r.launch(cmd)
	}
	for _, p := range pipes {
		p.started()
	}
	if err != nil {
		return nil, err
	}
	process := &Process{Pid: cmd.Process.Pid, done: make(chan struct{})}
	go func() {
		defer close(process.done)
		process.err = r.supervise(ctx, cmd, c.Timeout)
		for _, p := range pipes {
			p.finish()
		}
	}()
	return process, nil
}

func (r *Runner) launch(cmd *exec.Cmd) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return errors.New("stoker is shutting down")
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if r.groups == nil {
		r.groups = map[int]bool{}
	}
	// An empty group's number may go to a stranger, so forget it soon.
	for pid := range r.groups {
		if !groupAlive(pid) {
			delete(r.groups, pid)
		}
	}
	r.groups[cmd.Process.Pid] = true
	return nil
}

func (r *Runner) supervise(ctx context.Context, cmd *exec.Cmd, timeout time.Duration) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, ErrTimeout)
		defer cancel()
	}
	pid := cmd.Process.Pid
	ended := make(chan struct{})
	keep := context.AfterFunc(ctx, func() {
		endGroups(pid)
		close(ended)
	})
	err := cmd.Wait()
	interrupted := !keep()
	if interrupted {
		<-ended
	}
	if !groupAlive(pid) {
		r.mu.Lock()
		delete(r.groups, pid)
		r.mu.Unlock()
	}
	switch {
	case interrupted && errors.Is(context.Cause(ctx), ErrTimeout):
		return ErrTimeout
	case interrupted:
		return ctx.Err()
	case cmd.ProcessState == nil:
		return err
	case !cmd.ProcessState.Success():
		return &ExitError{Program: cmd.Args[0], Code: exitCode(cmd.ProcessState)}
	}
	return nil
}

// Run starts a child and waits for it, but not for what it leaves in the background.
func (r *Runner) Run(ctx context.Context, c Cmd) error {
	p, err := r.Start(ctx, c)
	if err != nil {
		return err
	}
	return p.Wait()
}

// Output runs a child and returns its stdout.
func (r *Runner) Output(ctx context.Context, c Cmd) (string, error) {
	var stdout bytes.Buffer
	stderr := NewExcerpt(4 << 10)
	c.Stdout, c.Stderr = &stdout, stderr
	err := r.Run(ctx, c)
	if exit, ok := errors.AsType[*ExitError](err); ok {
		exit.Stderr = strings.TrimSpace(stderr.String())
	}
	return stdout.String(), err
}

// Close ends every child, and everything that they left running.
func (r *Runner) Close() {
	r.mu.Lock()
	var pids []int
	for pid := range r.groups {
		pids = append(pids, pid)
	}
	r.groups, r.closed = nil, true
	r.mu.Unlock()
	endGroups(pids...)
}

// Shell returns the argument list that runs a shell line.
func Shell(line string) []string {
	if path, err := exec.LookPath("bash"); err == nil {
		return []string{path, "-c", line}
	}
	return []string{"sh", "-c", line}
}
