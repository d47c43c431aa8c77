//go:build unix

package proc

import (
	"strings"
	"testing"
	"time"
)

func TestAJobKeepsTheEndOfItsOutputAndStopsWhole(t *testing.T) {
	runner := new(Runner)
	defer runner.Close()
	job, err := runner.StartJob("server", Cmd{Argv: Shell("head -c 2000000 /dev/zero; echo ready; sleep 600 | cat")})
	if err != nil {
		t.Fatal(err)
	}
	for !strings.HasSuffix(job.Output(), "ready\n") {
		time.Sleep(5 * time.Millisecond)
	}
	if output, more := job.News(), job.News(); more != "" || len(output) > jobTail+100 || !strings.Contains(output, "left out") || job.State() != "running" {
		t.Errorf("kept %d bytes, then %q, and is %s", len(output), more, job.State())
	}
	if job.Stop(); job.State() != "stopped" {
		t.Errorf("after Stop it is %s", job.State())
	}
}
