package scenario

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/ui"
)

// Command returns stoker with these arguments, ready to start.
func (s Setup) Command(args ...string) *exec.Cmd {
	if s.Continue {
		args = append([]string{"--continue"}, args...)
	}
	cmd := exec.Command(s.Binary, slices.Concat(s.Flags, args)...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	return cmd
}

// OneShot runs each line as a "stoker run" of its own, which continues the session.
func OneShot() Front {
	return Front{Name: "run", Start: func(t testing.TB, s Setup) Driver { return &oneShot{t, s} }}
}

type oneShot struct {
	t     testing.TB
	setup Setup
}

func (d *oneShot) Send(line string, _ func(ui.Question) (ui.Answer, bool)) Outcome {
	var stdout, stderr strings.Builder
	cmd := d.setup.Command("run", line)
	cmd.Stdout, cmd.Stderr, d.setup.Continue = &stdout, &stderr, true
	if err := cmd.Run(); cmd.ProcessState == nil {
		d.t.Fatal(err)
	}
	exit := cmd.ProcessState.ExitCode()
	return Outcome{Out: stdout.String(), Err: stderr.String(), Failed: exit != 0, Exit: &exit}
}

func (*oneShot) Close() {}

// REPL pipes the lines into "stoker chat".
func REPL() Front {
	return Front{Name: "repl", Start: func(t testing.TB, s Setup) Driver {
		d := &repl{t: t, cmd: s.Command("chat"), folder: t.TempDir()}
		d.cmd.Stdout, d.cmd.Stderr = d.create("out"), d.create("err")
		var err error
		if d.stdin, err = d.cmd.StdinPipe(); err == nil {
			err = d.cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		return d
	}}
}

type repl struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	folder         string
	outRead, lines int
}

// create makes a file for an output, so that all that was written can be read at any moment.
func (d *repl) create(name string) *os.File {
	file, err := os.Create(filepath.Join(d.folder, name))
	if err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() { file.Close() })
	return file
}

// Send follows the line with an unknown command, whose error marks the line's end.
func (d *repl) Send(line string, _ func(ui.Question) (ui.Answer, bool)) Outcome {
	const sentinel = "/end-of-line"
	if _, err := fmt.Fprintf(d.stdin, "%s\n%s\n", line, sentinel); err != nil {
		d.t.Fatal(err, kit.Read(d.t, filepath.Join(d.folder, "err")))
	}
	d.lines++
	var parts []string
	kit.Await(d.t, "the REPL to finish "+line, func() bool {
		parts = strings.Split(kit.Read(d.t, filepath.Join(d.folder, "err")), "error: unknown command "+sentinel)
		return len(parts) > d.lines
	})
	out, stderr := kit.Read(d.t, filepath.Join(d.folder, "out"))[d.outRead:], parts[d.lines-1]
	if d.outRead += len(out); d.lines > 1 {
		_, stderr, _ = strings.Cut(stderr, "\n")
	}
	return Outcome{Out: out, Err: stderr, Failed: strings.Contains("\n"+stderr, "\nerror: ")}
}

func (d *repl) Close() {
	d.stdin.Close()
	_ = d.cmd.Wait() // each line's outcome has been checked
}
