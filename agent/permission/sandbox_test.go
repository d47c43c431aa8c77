package permission_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/config"
	"stoker/agent/permission"
	"stoker/agent/proc"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// A sandboxed is a project in the mode workspace-write, with a scratch home and nobody to ask.
type sandboxed struct {
	testing.TB
	*permission.Policy
	root, home string
	env        []string
}

func newSandboxed(t testing.TB, files map[string]string) sandboxed {
	kit.Need(t, "bwrap")
	s := sandboxed{TB: t, root: filepath.Join(t.TempDir(), "my project"), env: kit.Env(t, "")}
	s.home = kit.Lookup(s.env, "HOME")
	kit.Write(t, filepath.Join(s.root, ".git", "hooks", "README"), "")
	kit.Write(t, filepath.Join(s.root, ".env"), "PASSWORD=hunter2\n")
	kit.Write(t, filepath.Join(s.home, ".npmrc"), "# private\n")
	for name, text := range files {
		kit.Write(t, filepath.Join(s.root, name), text)
	}
	cfg, err := config.Load(config.Inputs{
		Root: s.root, Getenv: func(name string) string { return kit.Lookup(s.env, name) }, Flags: map[string]any{"mode": "workspace-write"},
	})
	if err != nil {
		t.Fatal(err)
	}
	s.Policy = &permission.Policy{Config: cfg, Workspace: workspace.New(cfg, new(proc.Runner), nil, []string{s.root})}
	t.Cleanup(s.Close)
	t.Cleanup(s.Workspace.Procs.Close)
	return s
}

func (s sandboxed) run(line string) (string, error) {
	grant, err := s.Check(context.Background(), ui.Listener(nil), permission.Request{Command: line})
	if err != nil {
		s.Fatal(err)
	}
	var out strings.Builder
	err = s.Workspace.Procs.Run(context.Background(), grant.Confine(proc.Cmd{Argv: proc.Shell(line), Dir: s.root, Env: s.env, Stdout: &out}))
	return out.String(), err
}

func TestToolchainsWorkInTheSandbox(t *testing.T) {
	for _, c := range []struct {
		program, says string
		files         map[string]string
	}{
		{"go", "ok", map[string]string{"go.mod": "module m\n", "m_test.go": `package m
import ("net"; "os"; "testing")
func TestOwnLoopback(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil { t.Fatal(err) }
	if _, err := net.Dial("tcp", l.Addr().String()); err != nil { t.Fatal(err) }
	if err := os.WriteFile(t.TempDir()+"/a", nil, 0o600); err != nil { t.Fatal(err) }
}`}},
		{"cargo", "1 passed", map[string]string{
			"Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
			"src/lib.rs": "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n",
		}},
		{"npm", "pass 1", map[string]string{
			"package.json": `{"scripts": {"test": "node --test"}}`, ".npmrc": "fund=false\n", "a.test.js": "require('node:test')('adds', () => {})\n",
		}},
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			kit.Need(t, c.program)
			if out, err := newSandboxed(t, c.files).run(c.program + " test"); err != nil || !strings.Contains(out, c.says) {
				t.Fatal(err, out)
			}
		})
	}
}

func TestTheSandboxBlocksWrites(t *testing.T) {
	s := newSandboxed(t, map[string]string{"lib/.git/config": ""})
	for _, path := range []string{filepath.Join(s.home, "m"), filepath.Join(s.root, ".git/hooks/pre-commit"), filepath.Join(s.root, "lib/.git/m")} {
		out, err := s.run(fmt.Sprintf("touch %q", path))
		if _, missing := os.Stat(path); err == nil || missing == nil || !strings.Contains(out, "Read-only") {
			t.Errorf("%s: %v %s", path, err, out)
		}
	}
	if _, err := s.run("mv lib other"); err == nil {
		t.Error("a repository was moved out of the way")
	}
}

func TestTheSandboxReachesNoListenerOutside(t *testing.T) {
	kit.Need(t, "node")
	s := newSandboxed(t, nil)
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(s.home, "s")} {
		listener, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		to := fmt.Sprintf("%q", address)
		if tcp, ok := listener.Addr().(*net.TCPAddr); ok {
			to = fmt.Sprintf(`%d, "127.0.0.1"`, tcp.Port)
		}
		line := fmt.Sprintf(`node -e 'net.connect(%s, () => process.exit(0))'`, to)
		if err := s.Workspace.Procs.Run(t.Context(), proc.Cmd{Argv: proc.Shell(line)}); err != nil {
			t.Fatalf("%s fails even outside: %v", network, err)
		}
		if out, err := s.run(line); err == nil {
			t.Errorf("%s connected: %s", network, out)
		}
	}
}

func TestASecretFileIsHiddenAsSoonAsItExists(t *testing.T) {
	s := newSandboxed(t, map[string]string{"a/b/plain": "plain\n", "show.sh": "cat a/b/* a/*/*/* 2>&1"})
	for i := range 6 {
		if i%2 == 1 { // both folders that were just changed, and those that have settled
			time.Sleep(60 * time.Millisecond)
			_, _ = s.run("sh show.sh")
		}
		kit.Write(t, filepath.Join(s.root, "a", fmt.Sprintf([]string{"b/%d.key", "b/%d.pem", "new%d/c/id_rsa"}[i%3], i)), "hunter2")
		if out, _ := s.run("sh show.sh"); strings.Contains(out, "hunter2") || !strings.Contains(out, "plain") {
			t.Fatal(out)
		}
	}
}

func TestSecretFilesAreFollowedInALargeTree(t *testing.T) {
	s := newSandboxed(t, map[string]string{"show.sh": "find . -name '*.key' -exec cat {} + 2>&1"})
	for i := range 800 {
		kit.Write(t, filepath.Join(s.root, "tree", fmt.Sprint(i%2), fmt.Sprint(i), "plain"), "")
	}
	for step, line := range []string{
		"true",
		"for d in tree/0/*; do echo hunter2 > $d/a.key; done; rm tree/0/*[2468]/a.key",
		"mv tree old; mkdir -p tree/1/1 tree/0/2; echo hunter2 | tee tree/1/1/b.key tree/0/2/b.key old/1/799/b.key",
		"rm -r old/1/7*; mkdir old/1/799; echo hunter2 > old/1/799/c.key",
		"mv tree gone; mv old tree; echo hunter2 > tree/1/1/d.key",
	} {
		if err := s.Workspace.Procs.Run(t.Context(), proc.Cmd{Argv: proc.Shell(line), Dir: s.root}); err != nil {
			t.Fatal(line, err)
		}
		time.Sleep(60 * time.Millisecond) // so that the folders count as settled
		if out, _ := s.run("sh show.sh"); strings.Contains(out, "hunter2") || step > 0 && !strings.Contains(out, "Permission denied") {
			t.Fatal(line, out)
		}
	}
}

func TestStoppingAJobEndsAllThatIsInItsSandbox(t *testing.T) {
	s := newSandboxed(t, nil)
	const line = "setsid flock lock sleep 60 & until ! flock -n lock true; do :; done; touch started; sleep 60"
	grant, err := s.Check(t.Context(), ui.Listener(nil), permission.Request{Command: line})
	if err != nil {
		t.Fatal(err)
	}
	job, err := s.Workspace.Procs.StartJob(line, grant.Confine(proc.Cmd{Argv: proc.Shell(line), Dir: s.root}))
	if err != nil {
		t.Fatal(err)
	}
	kit.Await(t, "the job to start", func() bool { _, err := os.Stat(filepath.Join(s.root, "started")); return err == nil })
	job.Stop()
	if out, err := s.run("flock -w 30 lock true"); err != nil {
		t.Fatal("a process has outlived its job", out)
	}
}

// BenchmarkSandboxedStep times the permission check and the command, each step followed by a bare bwrap for comparison.
// On a busy machine only the best time and the ratio mean much.
func BenchmarkSandboxedStep(b *testing.B) {
	bare := proc.Cmd{Argv: append(strings.Fields("bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc"), proc.Shell("echo x")...)}
	for _, files := range []int{100, 100_000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			s := newSandboxed(b, nil)
			for i := range files {
				kit.Write(b, filepath.Join(s.root, fmt.Sprint("p", i/1000), fmt.Sprint("d", i/20), fmt.Sprint(i, ".go")), "")
			}
			timed := func(run func() error) float64 {
				began := time.Now()
				if err := run(); err != nil {
					b.Fatal(err)
				}
				return float64(time.Since(began)) / float64(time.Millisecond)
			}
			once := timed(func() error { s.Prepare(); return nil })
			var steps, floors []float64
			for b.Loop() {
				steps = append(steps, timed(func() error { _, err := s.run("echo x > made.txt"); return err }))
				floors = append(floors, timed(func() error { return s.Workspace.Procs.Run(b.Context(), bare) }))
			}
			slices.Sort(steps)
			slices.Sort(floors)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(once, "ms-once")
			b.ReportMetric(steps[0], "ms-best")
			b.ReportMetric(steps[len(steps)/2], "ms-median")
			b.ReportMetric(floors[len(floors)/2], "ms-median-bare")
		})
	}
}
