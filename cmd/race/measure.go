//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"stoker/agent/proc"
	"stoker/agent/store"
)

const (
	steps      = 20
	longAnswer = 20_000

	start     = "Start to first request, ms"
	memory    = "Peak memory, MiB"
	readStep  = "A step with a read, ms"
	shellStep = "A step with a shell command, ms"
	boxedStep = "The same in a sandbox, ms"
	cpu       = "CPU of a run with a 20,000-chunk answer, ms"
	prompt    = "Prompt and tool schemas, bytes"
	size      = "Installed size, MiB"
)

// A track is where the agents run.
type track struct {
	model   *model
	scratch string
	samples map[[2]string][]float64 // by measure and agent
}

func raceAgents(folder string, rounds int) error {
	scratch, err := os.MkdirTemp(folder, "scratch") // Codex wants no home under the temporary folder
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	t := track{model: &model{}, scratch: scratch, samples: map[[2]string][]float64{}}
	server := httptest.NewServer(t.model)
	defer server.Close()
	all := agents(folder, server.URL+"/v1")
	for round := range rounds + 1 {
		for _, a := range all {
			// A peer may take many seconds over the long answer, so that is run three times.
			if err := t.measure(a, round > 0 && round <= 3); err != nil {
				return fmt.Errorf("%s: %w", a.name, err)
			}
		}
		if round == 0 {
			clear(t.samples) // first starts set up homes and caches
		}
	}
	for _, a := range all {
		t.note(size, a, float64(diskSize(a.installed))/(1<<20))
	}
	return t.print(all)
}

func (t track) note(measure string, a agent, values ...float64) {
	key := [2]string{measure, a.name}
	t.samples[key] = append(t.samples[key], values...)
}

func calls(format, each string) []string {
	var args []string
	for i := range steps {
		args = append(args, fmt.Sprintf(format, fmt.Sprintf(each, i)))
	}
	return args
}

func (t track) measure(a agent, long bool) error {
	shell := script{tool: a.shell, args: calls(a.shellArgs, "echo $((%d+1000))done"), chunks: 1}
	shellProof := fmt.Sprintf("%ddone", steps-1+1000)
	o, err := t.run(a, shell, shellProof)
	if err != nil {
		return err
	}
	t.note(start, a, o.start)
	t.note(memory, a, o.peak)
	t.note(shellStep, a, o.gaps...)
	t.note(prompt, a, promptSize(o.first))
	if a.read != "" {
		if o, err = t.run(a, script{tool: a.read, args: calls(a.readArgs, "file%d.txt"), chunks: 1}, fmt.Sprint("a line of file ", steps-1)); err != nil {
			return err
		}
		t.note(start, a, o.start)
		t.note(readStep, a, o.gaps...)
	}
	if a.sandboxed != nil {
		if o, err = t.run(*a.sandboxed, shell, shellProof); err != nil {
			return fmt.Errorf("sandboxed: %w", err)
		}
		t.note(boxedStep, a, o.gaps...)
	}
	if long {
		o, err = t.run(a, script{chunks: longAnswer}, "")
		t.note(cpu, a, o.cpu)
	}
	return err
}

type outcome struct {
	script
	start, peak, cpu float64
}

// run fails unless the last request holds the proof that the tools worked, and the whole answer was printed.
func (t track) run(a agent, s script, proof string) (o outcome, err error) {
	home, project := filepath.Join(t.scratch, a.name, "home"), filepath.Join(t.scratch, a.name, "project")
	files := map[string]string{filepath.Join(home, "empty"): ""}
	for name, text := range a.files {
		files[filepath.Join(home, name)] = text
	}
	for i := range steps {
		files[filepath.Join(project, fmt.Sprintf("file%d.txt", i))] = strings.Repeat(fmt.Sprintf("a line of file %d\n", i), 40)
	}
	for path, text := range files {
		if old, missing := os.ReadFile(path); missing != nil || string(old) != text {
			err = errors.Join(err, store.Write(path, []byte(text), store.Shared))
		}
	}
	if err != nil {
		return o, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var output, errs bytes.Buffer
	cmd := exec.CommandContext(ctx, a.argv[0], slices.Concat(a.argv[1:], []string{"Do the task."})...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = project, append(a.env, "HOME="+home, "PATH="+os.Getenv("PATH")), &output, &errs
	var pid atomic.Int64
	s.atEnd = func() { o.peak = peakMemory(pid.Load()) }
	t.model.mu.Lock()
	t.model.script = s
	t.model.mu.Unlock()

	began := time.Now()
	if err = cmd.Start(); err != nil {
		return o, err
	}
	pid.Store(int64(cmd.Process.Pid))
	err = cmd.Wait()
	t.model.mu.Lock()
	defer t.model.mu.Unlock()
	o.script = t.model.script
	if err != nil || !bytes.Contains(o.last, []byte(proof)) || !strings.Contains(output.String(), fmt.Sprint("word", s.chunks-1)) {
		return o, fmt.Errorf("the run went wrong (%v):\n%s", err, proc.Shorten(errs.String()+output.String()+string(o.last), 2000))
	}
	o.start = o.firstAt.Sub(began).Seconds() * 1000
	o.cpu = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds() * 1000
	return o, nil
}

// peakMemory reads the kernel's high-water mark. The one in rusage would count this program's memory too.
func peakMemory(pid int64) (mebibytes float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // 0 shows in the table
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &mebibytes)
	return mebibytes / 1024
}

// promptSize counts the JSON of all that a first request holds besides its settings.
func promptSize(request []byte) float64 {
	var parts struct{ Instructions, Input, Messages, Tools json.RawMessage }
	_ = json.Unmarshal(request, &parts) // 0 shows in the table
	return float64(len(parts.Instructions) + len(parts.Input) + len(parts.Messages) + len(parts.Tools))
}

func diskSize(root string) (total int64) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			total += info.Size()
		}
		return err
	})
	return total
}

func (t track) print(all []agent) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "Median")
	for _, a := range all {
		fmt.Fprint(table, "\t", a.name)
	}
	fmt.Fprintln(table, "\tbest peer / stoker")
	for _, measure := range []string{start, memory, readStep, shellStep, boxedStep, cpu, prompt, size} {
		fmt.Fprint(table, measure)
		var medians []float64
		for _, a := range all {
			values := slices.Sorted(slices.Values(t.samples[[2]string{measure, a.name}]))
			if len(values) == 0 {
				fmt.Fprint(table, "\t-")
				continue
			}
			medians = append(medians, values[len(values)/2])
			fmt.Fprintf(table, "\t%.2f", values[len(values)/2])
		}
		fmt.Fprintf(table, "\t%.1fx\n", slices.Min(medians[1:])/medians[0])
	}
	return table.Flush()
}
