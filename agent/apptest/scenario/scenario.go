// Package scenario runs txtar scenarios against the real program, through each front end.
//
// An archive's files make the project; those under $HOME/ and $CONFIG/ (stoker's settings folder) go
// there, and those under want/ are only for comparing. Its comment is a script with one step a line.
// $WORK, $HOME, $CONFIG and $MODEL (the scripted model's address) are expanded in steps and files.
//
//	fronts run repl lsp   only these front ends; one that cannot answer questions skips a script with "answer"
//	need PROGRAM          skip without it, or fail in CI
//	env NAME=VALUE        for the next start of stoker
//	flags FLAG...         the same
//	< say TEXT            the model's next reply; "<+" adds to the last one. \n in TEXT is a new line
//	< think TEXT
//	< call NAME JSON
//	< status CODE TEXT    an HTTP error
//	< tokens N            the input tokens that it reports
//	< truncated           it ends at the token limit
//	answer VALUE [chosen=A,B] [reason=TEXT]   to the next question
//	> LINE                send a line, which must succeed and use up the replies and answers
//	!> LINE               the same, but it must fail
//	out REGEXP            its output matches; a leading "! " negates this and the checks below
//	err REGEXP            its activity, notices, questions and error
//	exit N                its exit status, where the front end has one
//	request [N] REGEXP    the Nth request, by default the last, as "system: …", "tools: a b" and a "role: …" per message
//	sent REGEXP           any request
//	requests N            how many there have been
//	file NAME REGEXP      a file's text
//	cmp NAME WANT         a file equals another, or a Go string literal
//	exists NAME
//	write NAME LITERAL    the user writes a file
//	sh LINE               the user runs a shell line, whose output "out" then checks
//	restart               stoker starts again and continues the session
package scenario

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/llmtest"
	"stoker/agent/ui"
)

// A Front is a way to drive stoker.
type Front struct {
	Name     string
	Attended bool
	Start    func(testing.TB, Setup) Driver
}

// A Setup says how to start stoker.
type Setup struct {
	Binary   string
	Dir      string
	Env      []string
	Flags    []string
	Continue bool // go on with the latest session
}

// A Driver is a running front end.
type Driver interface {
	// Send runs a line to its end. It calls answer for each question.
	Send(line string, answer func(ui.Question) (ui.Answer, bool)) Outcome
	Close()
}

// An Outcome is what the user saw of one line.
type Outcome struct {
	Out, Err string
	Failed   bool
	Exit     *int
}

// Run runs every scenario under a folder through each front end.
func Run(t *testing.T, folder string, fronts ...Front) {
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		name, ok := strings.CutSuffix(strings.TrimPrefix(filepath.ToSlash(path), folder+"/"), ".txtar")
		if err != nil || !ok {
			return err
		}
		archive, err := txtar.ParseFile(path)
		if err != nil {
			return err
		}
		for _, front := range fronts {
			if suits(front, string(archive.Comment)) {
				t.Run(name+"/"+front.Name, func(t *testing.T) {
					t.Parallel()
					play(t, path, archive, front)
				})
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func suits(front Front, script string) bool {
	for line := range strings.Lines(script) {
		names, limited := strings.CutPrefix(line, "fronts ")
		if limited && !slices.Contains(strings.Fields(names), front.Name) || strings.HasPrefix(line, "answer ") && !front.Attended {
			return false
		}
	}
	return true
}

func play(t *testing.T, path string, archive *txtar.Archive, front Front) {
	s := &script{t: t, front: front, model: llmtest.New(t), wanted: map[string]string{}}
	s.setup = Setup{Binary: kit.Binary(t), Dir: filepath.Join(t.TempDir(), "my project"), Env: kit.Env(t, s.model.URL)}
	if err := os.Mkdir(s.setup.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	s.expand = strings.NewReplacer(
		"$WORK", s.setup.Dir, "$HOME", kit.Lookup(s.setup.Env, "HOME"), "$MODEL", s.model.URL,
		"$CONFIG", filepath.Join(kit.Lookup(s.setup.Env, "XDG_CONFIG_HOME"), "stoker"),
	).Replace
	for _, f := range archive.Files {
		if text := s.expand(string(f.Data)); strings.HasPrefix(f.Name, "want/") {
			s.wanted[f.Name] = text
		} else {
			kit.Write(t, s.path(s.expand(f.Name)), text)
		}
	}
	defer s.stop()
	for i, line := range strings.Split(string(archive.Comment), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		if err := s.step(s.expand(line)); err != nil {
			t.Fatalf("%s:%d: %s\n%v\n--- out\n%s\n--- err\n%s", path, i+1, line, err, s.last.Out, s.last.Err)
		}
	}
}
