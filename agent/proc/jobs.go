package proc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A Job is a child in the background, with the end of its output. It ends with its Runner.
type Job struct {
	ID      int
	Line    string
	Started time.Time
	*Process
	runner *Runner
	stop   context.CancelFunc

	mu            sync.Mutex
	tail          []byte
	written, read int64
}

const (
	maxRunningJobs = 16
	jobTail        = 256 << 10
)

// StartJob starts a job, which outlives the call that asked for it. line is how it is shown.
func (r *Runner) StartJob(line string, c Cmd) (*Job, error) {
	if running := len(r.RunningJobs()); running >= maxRunningJobs {
		return nil, fmt.Errorf("%d jobs are running, which is the limit; stop one first", running)
	}
	ctx, stop := context.WithCancel(context.Background())
	job := &Job{Line: line, Started: time.Now(), runner: r, stop: stop}
	c.Stdout, c.Stderr = job, nil
	var err error
	if job.Process, err = r.Start(ctx, c); err != nil {
		stop()
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	job.ID, r.jobs = len(r.jobs)+1, append(r.jobs, job)
	return job, nil
}

// Jobs returns every job, ended ones too.
func (r *Runner) Jobs() []*Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.jobs)
}

// RunningJobs returns the jobs that have not ended.
func (r *Runner) RunningJobs() []*Job { return slices.DeleteFunc(r.Jobs(), (*Job).Ended) }

// Job returns the job with an ID.
func (r *Runner) Job(id int) (*Job, error) {
	jobs := r.Jobs()
	if id < 1 || id > len(jobs) {
		return nil, fmt.Errorf("there is no job %d; list the jobs to see their numbers", id)
	}
	return jobs[id-1], nil
}

func (j *Job) Write(data []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.written += int64(len(data))
	if j.tail = append(j.tail, data...); len(j.tail) > 2*jobTail {
		j.tail = append(j.tail[:0], j.tail[len(j.tail)-jobTail:]...)
	}
	return len(data), nil
}

// Output returns what is kept of the job's output.
func (j *Job) Output() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.last(j.written)
}

// News returns the output since the last call.
func (j *Job) News() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	unread := j.written - j.read
	j.read = j.written
	return j.last(unread)
}

func (j *Job) last(n int64) string {
	return join("", string(j.tail[len(j.tail)-min(int(min(n, jobTail)), len(j.tail)):]), n)
}

// Ended reports whether the job's command has ended.
func (j *Job) Ended() bool {
	select {
	case <-j.Done():
		return true
	default:
		return false
	}
}

// State says how the job is doing: "running", "stopped" or "exit status 1".
func (j *Job) State() string {
	if !j.Ended() {
		return "running"
	}
	err := j.Wait()
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return fmt.Sprint("exit status ", exit.Code)
	} else if err != nil {
		return "stopped"
	}
	return "exit status 0"
}

// Stop ends the job and all that it started, and waits for that.
func (j *Job) Stop() {
	j.stop()
	<-j.Done()
	j.runner.mu.Lock()
	left := j.runner.groups[j.Pid] // a command that ended by itself may have left children
	j.runner.mu.Unlock()
	if left {
		endGroups(j.Pid)
	}
}
