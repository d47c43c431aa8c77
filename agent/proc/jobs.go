package proc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Jobs holds the children that run in the background. They end with their Runner. The zero value is ready.
type Jobs struct {
	mu   sync.Mutex
	jobs []*Job
}

// A Job is a child in the background, with the end of its output.
type Job struct {
	ID      int
	Line    string
	Started time.Time
	*Process
	runner *Runner
	stop   context.CancelFunc

	mu      sync.Mutex
	tail    []byte
	written int64
}

const (
	maxRunningJobs = 16
	jobTail        = 256 << 10
)

// Start starts a job, which outlives the call that asked for it. line is how it is shown.
func (j *Jobs) Start(runner *Runner, line string, c Cmd) (*Job, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if running := slices.DeleteFunc(slices.Clone(j.jobs), (*Job).Ended); len(running) >= maxRunningJobs {
		return nil, fmt.Errorf("%d jobs are running, which is the limit; stop one first", len(running))
	}
	ctx, stop := context.WithCancel(context.Background())
	job := &Job{ID: len(j.jobs) + 1, Line: line, Started: time.Now(), runner: runner, stop: stop}
	c.Stdout, c.Stderr = job, nil
	var err error
	if job.Process, err = runner.Start(ctx, c); err != nil {
		stop()
		return nil, err
	}
	j.jobs = append(j.jobs, job)
	return job, nil
}

// List returns every job, ended ones too.
func (j *Jobs) List() []*Job {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.jobs)
}

// Get returns the job with an ID.
func (j *Jobs) Get(id int) (*Job, error) {
	jobs := j.List()
	if id < 1 || id > len(jobs) {
		return nil, fmt.Errorf("there is no job %d; %d have been started", id, len(jobs))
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

// Since returns the output after an offset, as far as it is kept, and the offset of its end.
func (j *Job) Since(offset int64) (output string, end int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	kept := min(j.written-offset, int64(len(j.tail)), jobTail)
	return join("", string(j.tail[int64(len(j.tail))-kept:]), j.written-offset), j.written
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
