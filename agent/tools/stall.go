package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"stoker/agent"
	"stoker/agent/ui"
)

var errStalled = errors.New("the command printed nothing for too long and was ended; it may be waiting for input")

// A pulse is a writer that only tells that something was written.
type pulse chan struct{}

func (p pulse) Write(data []byte) (int, error) {
	select {
	case p <- struct{}{}:
	default:
	}
	return len(data), nil
}

// watchStall ends a silent command with errStalled: at once with autokill, and otherwise if the user says so.
func watchStall(ctx context.Context, job agent.Job, command string, output pulse, end context.CancelCauseFunc) {
	limits := job.Agent.Config.Get().Limits
	for limits.StallTimeout > 0 {
		select {
		case <-ctx.Done():
			return
		case <-output:
		case <-time.After(limits.StallTimeout):
			question := fmt.Sprintf("This command has printed nothing for %v. End it?", limits.StallTimeout)
			if limits.Autokill || job.Front.Attended() && ui.Confirm(ctx, job.Front, question, command) {
				end(errStalled)
			}
		}
	}
}
