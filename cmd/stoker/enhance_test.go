package main_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"stoker/agent/apptest/kit"
	"stoker/agent/git/gittest"
	"stoker/agent/llm/llmtest"
)

// An enhancement is a repository with a fault in each of two files. Each fix inserts
// a line, so one that is made twice shows. A run can be stopped at a named stage.
type enhancement struct {
	*project
	signals string // a stage's program stops if a file here has its name

	mu     sync.Mutex
	atCall func(stage string) (hang bool)
	fixes  int // that the model finished
}

func newEnhancement(t *testing.T) *enhancement {
	e := &enhancement{project: newProject(t), signals: t.TempDir(), atCall: func(string) bool { return false }}
	gittest.InitIn(t, e.Dir)
	gittest.Commit(t, e.Dir, "first", map[string]string{"a.txt": "top\n\nbad a\n", "b.txt": "top\n\nbad b\n", "notes.txt": "old\n"})
	stop := filepath.Join(e.signals, "stop")
	gittest.Write(t, "/", map[string]string{
		stop:                             fmt.Sprintf("#!/bin/sh\ncd '%s'; if rm $1 2>/dev/null; then touch reached; sleep 5; fi\n", e.signals),
		e.path(".git/hooks/pre-commit"):  "#!/bin/sh\n" + stop + " commit\n",
		e.path(".git/hooks/post-commit"): "#!/bin/sh\n" + stop + " committed\n",
		filepath.Join(kit.Lookup(e.Env, "XDG_CONFIG_HOME"), "stoker", "config.toml"): fmt.Sprintf(
			"[checks]\ntest = 'if grep -q guard a.txt; then %s checks; else %[1]s baseline; fi'\n", stop),
	})
	e.model.Respond = e.respond
	return e
}

func (e *enhancement) respond(r llmtest.Request) llmtest.Reply {
	e.mu.Lock()
	defer e.mu.Unlock()
	stage, reply := "audit", found([4]string{"Fault a", "high", "a.txt", "bad a"})
	if strings.Contains(r.System, "maintainability") {
		stage, reply = "review", found([4]string{"Fault b", "low", "b.txt", "bad b"})
	} else if len(r.Tools) > 0 {
		name := regexp.MustCompile(`Fault (\w)`).FindStringSubmatch(r.Messages[0].Text)[1]
		step := len(r.Messages) / 2
		stage, reply = fmt.Sprint("fix ", name, step), []llmtest.Reply{
			call("edit", map[string]any{"path": name + ".txt", "edits": []map[string]string{{"old": "bad", "new": "guard\nbad"}}}),
			call("write", map[string]any{"path": name + "_test.txt", "content": "test\n"}),
			say("Fixed."),
		}[step]
	}
	if reply.Hang = e.atCall(stage); !reply.Hang && strings.HasSuffix(stage, "2") {
		e.fixes++
	}
	return reply
}

// killAt runs until a stage is reached, and a little longer.
func (e *enhancement) killAt(stage string, after time.Duration) {
	reached := filepath.Join(e.signals, "reached")
	kit.Write(e.t, filepath.Join(e.signals, stage), "")
	e.onCall(func(now string) bool {
		return now == stage && os.Rename(filepath.Join(e.signals, stage), reached) == nil && after == 0
	})
	cmd := e.Command("enhance", "--mode", "auto")
	if err := cmd.Start(); err != nil {
		e.t.Fatal(err)
	}
	kit.Await(e.t, stage, func() bool { return os.Remove(reached) == nil })
	time.Sleep(after)
	_, _ = cmd.Process.Kill(), cmd.Wait()
	kit.Await(e.t, "git to end", func() bool {
		locks, _ := filepath.Glob(e.path(".git/*.lock"))
		return locks == nil
	})
}

func (e *enhancement) onCall(f func(stage string) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.atCall = f
}

func (e *enhancement) want(log, status string, files map[string]string) {
	e.t.Helper()
	got := gittest.Run(e.t, e.Dir, "log", "--format=%s", "--name-only", "--grep=fix") + gittest.Run(e.t, e.Dir, "status", "--short")
	if got != log+status {
		e.t.Errorf("log and status:\n%s\nwant:\n%s", got, log+status)
	}
	for name, want := range files {
		if got := kit.Read(e.t, e.path(name)); got != want {
			e.t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
}

const commitA, commitB = "fix: Fault a\n\na.txt\na_test.txt\n", "fix: Fault b\n\nb.txt\nb_test.txt\n"

func (e *enhancement) resumeAfterAnEdit() {
	e.t.Helper()
	kit.Write(e.t, e.path("notes.txt"), "mine\n")
	e.expect(0, "", "enhance", "--mode", "auto")
	e.want(commitB+commitA, " M notes.txt\n", map[string]string{"a.txt": "top\n\nguard\nbad a\n", "b.txt": "top\n\nguard\nbad b\n", "notes.txt": "mine\n"})
}

func TestEnhanceResumesFromEachStage(t *testing.T) {
	t.Parallel()
	for _, stage := range []string{"audit", "review", "baseline", "fix a0", "fix a1", "fix a2", "checks", "commit", "committed", "fix b0", "fix b2"} {
		t.Run(stage, func(t *testing.T) {
			t.Parallel()
			e := newEnhancement(t)
			e.killAt(stage, 0)
			if e.resumeAfterAnEdit(); e.fixes != 2 {
				t.Errorf("the model finished %d fixes", e.fixes)
			}
		})
	}
}

func TestEnhanceResumesFromRandomMoments(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			e, random := newEnhancement(t), rand.New(rand.NewPCG(seed, 0))
			e.killAt(fmt.Sprint("fix a", seed%3), time.Duration(1+random.IntN(15_000))*time.Microsecond)
			e.resumeAfterAnEdit()
		})
	}
}

func TestEnhanceLeavesAFileThatTheUserEditsToo(t *testing.T) {
	t.Parallel()
	mine := func(e *enhancement) {
		kit.Write(e.t, e.path("a.txt"), strings.Replace(kit.Read(e.t, e.path("a.txt")), "top", "mine", 1))
	}
	check := func(e *enhancement) {
		e.t.Helper()
		out, _ := e.expect(0, "", "enhance", "--mode", "auto")
		contains(e.t, out, "1 fixed, 1 skipped")
		e.want(commitB, " M a.txt\n", map[string]string{"a.txt": "mine\n\nbad a\n"})
	}
	for _, stage := range []string{"review", "fix a0", "fix a1", "fix a2"} {
		t.Run("during "+stage, func(t *testing.T) {
			t.Parallel()
			e := newEnhancement(t)
			e.onCall(func(now string) bool {
				if now == stage {
					mine(e)
				}
				return false
			})
			check(e)
		})
	}
	for _, stage := range []string{"fix a1", "checks", "commit"} {
		t.Run("after a kill at "+stage, func(t *testing.T) {
			t.Parallel()
			e := newEnhancement(t)
			e.killAt(stage, 0)
			mine(e)
			check(e)
		})
	}
}

func TestEnhanceRestartsAndKeepsToItsBranch(t *testing.T) {
	t.Parallel()
	e := newEnhancement(t)
	e.killAt("fix a2", 0)
	gittest.Run(t, e.Dir, "checkout", "-b", "other")
	_, refusal := e.expect(1, "", "enhance", "--yes")
	contains(t, refusal, `belongs to the branch "main"`)
	_, refusal = e.expect(1, "", "enhance", "--restart")
	contains(t, refusal, "nobody is here to choose")
	e.want("", "", nil)
}
