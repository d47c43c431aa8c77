//go:build linux

package golang

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/refactor"
)

// BenchmarkRenameBesideGopls has whole processes take turns at printing a rename's diff, and reports medians.
// Cold means empty gopls and build caches; stoker keeps no cache, so it has one figure.
//
//	go test ./agent/refactor/golang -run '^$' -bench BesideGopls -benchtime 5x
func BenchmarkRenameBesideGopls(b *testing.B) {
	kit.Need(b, "gopls")
	for _, c := range [][2]string{{shell, "syntax.Word"}, {tools, "analysis.Pass"}, {tools, "analysis.Pass.Reportf"}, {shell, "syntax.Node.End"}} {
		b.Run(c[1], func(b *testing.B) {
			root, binary := copyModule(b, c[0]), kit.Binary(b)
			found, err := Language{}.Definitions(b.Context(), sourceOf(root), refactor.Target{Name: c[1]})
			must(b, err)
			at := fmt.Sprintf("%s:%d:%d", found[0].Place.Name, found[0].Place.Line, found[0].Place.Column)
			samples := map[string][]float64{}
			run := func(name string, env []string, argv ...string) {
				cmd := exec.Command(argv[0], argv[1:]...)
				cmd.Dir, cmd.Env = root, env
				start := time.Now()
				out, _ := cmd.CombinedOutput() // stoker exits 1, as nobody confirms the preview
				if !strings.Contains(string(out), "\n+++ ") {
					b.Fatalf("%s: %s", name, out)
				}
				samples[name+"-ms"] = append(samples[name+"-ms"], float64(time.Since(start).Milliseconds()))
				samples[name+"-cpu-ms"] = append(samples[name+"-cpu-ms"], float64((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Milliseconds()))
				samples[name+"-MiB"] = append(samples[name+"-MiB"], float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10))
			}
			for b.Loop() {
				env := append(os.Environ(), "GOPLSCACHE="+b.TempDir(), "GOCACHE="+b.TempDir(), "XDG_STATE_HOME="+b.TempDir(), "XDG_CONFIG_HOME="+b.TempDir())
				run("stoker", env, binary, "run", "/rename "+at+" Renamed")
				run("gopls-cold", env, "gopls", "rename", "-d", at, "Renamed")
				run("gopls-warm", env, "gopls", "rename", "-d", at, "Renamed")
			}
			b.ReportMetric(0, "ns/op")
			for unit, values := range samples {
				slices.Sort(values)
				b.ReportMetric(values[len(values)/2], unit)
			}
		})
	}
}
