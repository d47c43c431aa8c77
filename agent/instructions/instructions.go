// Package instructions writes the system prompt, with the project's instruction files.
package instructions

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/llm"
	"stoker/agent/proc"
	"stoker/agent/store"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

var (
	//go:embed role.md
	role string
	//go:embed workflow.md
	workflow string
	//go:embed style.md
	style string
)

// maxFile is how much of one instruction file the model gets.
const maxFile = 64 << 10

// Files finds the instruction files.
type Files struct {
	agent  *agent.Agent
	first  string
	nested sync.Mutex // calls side by side must not both bring the same file
	warned sync.Map   // the files are read for each request, but a warning is given once
}

// A File is one instruction file.
type File struct{ Path, Text string }

// New returns the feature. The text first opens the system prompt.
func New(a *agent.Agent, first string) agent.Feature {
	f := &Files{agent: a, first: first}
	return agent.Feature{Handle: f, Sections: f.sections, Hooks: agent.Hooks{Tool: f.bringNested}}
}

func (f *Files) sections(sections []agent.Section) []agent.Section {
	folders := strings.Join(f.agent.Workspace.Roots(), ", ")
	var project []string
	for _, file := range f.Loaded() {
		project = append(project, f.quote(file))
	}
	return append(sections,
		agent.Section{Name: "system", Text: f.first},
		agent.Section{Name: "role", Text: role},
		agent.Section{Name: "workflow", Text: workflow},
		agent.Section{Name: "style", Text: style},
		agent.Section{Name: "environment", Text: fmt.Sprintf("Project folder: %s (%s). Date: %s.", folders, runtime.GOOS, time.Now().Format(time.DateOnly))},
		agent.Section{Name: "instructions", Text: strings.Join(project, "\n\n")},
	)
}

func (f *Files) quote(file File) string {
	return fmt.Sprintf("Instructions from %s:\n%s", f.agent.Workspace.Name(file.Path), file.Text)
}

// Loaded returns the files in the system prompt: the user's own, those from the top of the repository down, and each root's.
func (f *Files) Loaded() []File {
	folders := append([]string{f.agent.Config.Dir}, above(f.agent.Workspace.Root())...)
	var files []File
	for _, folder := range append(folders, f.agent.Workspace.Roots()...) {
		files = f.readFolder(files, folder)
	}
	return files
}

// above returns the folders between the top of a repository and a root within it.
func above(root string) []string {
	var folders []string
	for folder := root; ; {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			slices.Reverse(folders)
			return folders
		}
		if filepath.Dir(folder) == folder {
			return nil
		}
		folder = filepath.Dir(folder)
		folders = append(folders, folder)
	}
}

func (f *Files) readFolder(files []File, folder string) []File {
	w := f.agent.Workspace
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", "YOYO.md"} {
		path := filepath.Join(folder, name)
		raw, err := w.Read(path)
		if err != nil {
			continue
		}
		real := workspace.Resolve(path)
		_, _, inRoot := w.RootOf(real)
		_, beside := workspace.Within(workspace.Resolve(folder), real)
		if f.agent.Policy.Secret(path) || !inRoot && !beside && folder != f.agent.Config.Dir {
			f.warn(w.Name(path) + " was left out: it links to a secret file or out of the project.")
			continue
		}
		raw = store.Decode(raw)
		if err := store.CheckText(raw); workspace.Binary(raw) {
			f.warn(fmt.Sprintf("%s was left out: %v.", w.Name(path), err))
			continue
		} else if err != nil {
			f.warn(fmt.Sprintf("The model gets %s with some characters lost: %v.", w.Name(path), err))
		}
		text := proc.Shorten(strings.ToValidUTF8(strings.TrimSpace(change.Plain(raw)), "\uFFFD"), maxFile)
		if text != "" && !slices.ContainsFunc(files, func(file File) bool { return file.Text == text }) {
			files = append(files, File{path, text})
		}
	}
	return files
}

func (f *Files) warn(text string) {
	if _, again := f.warned.LoadOrStore(text, true); !again {
		ui.Notify(f.agent.Front, ui.Warning, "%s", text)
	}
}

// bringNested adds a folder's own instructions to the first result that touches a file in it.
func (f *Files) bringNested(ctx context.Context, t *agent.Turn, call llm.Call, next agent.Invoke) agent.Result {
	result := next(ctx, call)
	paths := result.Changed.Paths()
	for _, sight := range result.Seen {
		paths = append(paths, sight.Path)
	}
	f.nested.Lock()
	defer f.nested.Unlock()
	brought := agent.State[broughtAt](t)
	for _, path := range paths {
		root, spelled, inside := f.agent.Workspace.RootOf(path)
		var files []File
		for folder := filepath.Dir(spelled); inside && len(folder) > len(root); folder = filepath.Dir(folder) {
			files = f.readFolder(files, folder)
		}
		for _, file := range slices.Backward(files) {
			if brought.note(file.Path, t.Log.Leaf()) && file.Path != spelled && !t.Knows(file.Path, file.Text) {
				result.Text = cmp.Or(result.Text, "(no output)") + "\n\n" + f.quote(file)
				result.Seen = append(result.Seen, f.agent.SightOfAll(file.Path, file.Text))
			}
		}
	}
	return result
}

// broughtAt holds the log's leaf when each file was last considered, which is the same for calls that run side by side.
type broughtAt map[string]int

func (b *broughtAt) note(path string, leaf int) (fresh bool) {
	if *b == nil {
		*b = broughtAt{}
	}
	fresh, (*b)[path] = (*b)[path] != leaf, leaf
	return fresh
}
