package proc

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// lingering is how long a pipe may stay silent after its child has ended,
// before we conclude that a background process holds it open.
const lingering = 50 * time.Millisecond

// A pipe carries a child's output. Unlike os/exec's, it stays readable after
// the child ends, so a process left in the background is not killed by SIGPIPE.
type pipe struct {
	read, write *os.File
	drained     chan struct{}

	mu      sync.Mutex
	to      io.Writer
	written int
}

// connect gives cmd a pipe for each stream of c that someone reads.
func connect(cmd *exec.Cmd, c Cmd) ([]*pipe, error) {
	var pipes []*pipe
	for _, stream := range []struct {
		to   io.Writer
		slot *io.Writer
	}{{c.Stdout, &cmd.Stdout}, {c.Stderr, &cmd.Stderr}} {
		if stream.to == nil {
			*stream.slot = cmd.Stdout
			continue
		}
		read, write, err := os.Pipe()
		if err != nil {
			return pipes, err
		}
		pipes = append(pipes, &pipe{read: read, write: write, to: stream.to, drained: make(chan struct{})})
		*stream.slot = write
	}
	return pipes, nil
}

func (p *pipe) started() {
	_ = p.write.Close() // the child has its own copy
	go func() {
		defer close(p.drained)
		defer p.read.Close()
		_, _ = io.Copy(p, p.read) // Write never fails, and a read error is the end of the output
	}()
}

func (p *pipe) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := p.to.Write(data); err != nil {
		p.to = io.Discard
	}
	p.written += len(data)
	return len(data), nil
}

// finish waits until what the child wrote has been passed on.
func (p *pipe) finish() {
	tick := time.NewTicker(lingering)
	defer tick.Stop()
	// The rounds are bounded because a background process may write for ever.
	for seen, round := -1, 0; round < 10; round++ {
		select {
		case <-p.drained:
			return
		case <-tick.C:
		}
		p.mu.Lock()
		quiet := seen == p.written
		seen = p.written
		p.mu.Unlock()
		if quiet {
			break
		}
	}
	p.mu.Lock()
	p.to = io.Discard
	p.mu.Unlock()
}
