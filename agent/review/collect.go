package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/git"
	"stoker/agent/search"
	"stoker/agent/workspace"
)

// Material is what a review looks at.
type Material struct {
	Subject string // such as "the staged changes"
	LeftOut []Omission
	sources []source
}

// Empty reports whether there is nothing to send.
func (m Material) Empty() bool { return len(m.sources) == 0 }

// An Omission is a file or a folder that is not sent.
type Omission struct {
	Name   string `json:"path"`
	Reason string `json:"reason"`
}

// A source is a file, and the lines of it that the model gets.
type source struct {
	path, name string
	text       string // as the workspace read it
	lines      []line
	diff       bool
}

// A line has no end. In a diff, one that was removed has the number of the next.
type line struct {
	number int
	text   string
}

// A Collector gathers the Material of one root. The same files always give the same.
type Collector struct {
	Agent *agent.Agent
	Root  string
	// Wrote reports whether a file is one of stoker's outputs.
	Wrote func(path string) bool
}

func (c Collector) tree(top string) search.Tree {
	return search.Tree{Root: top, Unsaved: c.Agent.Workspace.Unsaved(), Runner: c.Agent.Workspace.Procs}
}

func (c Collector) name(path string) string { return search.Tree{Root: c.Root}.Name(path) }

// Folder collects the files under a folder that are not ignored.
func (c Collector) Folder(ctx context.Context, top string) (Material, error) {
	m, tree := Material{Subject: c.name(top) + "/"}, c.tree(top)
	if top == c.Root {
		m.Subject = "the whole project"
	}
	paths, err := tree.Files(ctx)
	if err != nil {
		return m, err
	}
	for _, path := range paths {
		if s, ok := c.admit(&m, path, tree.Name(path)); ok {
			s.lines = numbered(s.text)
			m.add(s)
		}
	}
	return m, ctx.Err()
}

// File collects one file. As the user has named it, it only has to be text and no secret.
func (c Collector) File(path string) (Material, error) {
	m := Material{Subject: c.name(path)}
	if c.Agent.Policy.Secret(path) {
		return m, fmt.Errorf("%s may hold secrets, and a review never sends such a file", m.Subject)
	}
	text, err := c.Agent.Workspace.Read(path)
	if err == nil && workspace.Binary(text) {
		err = fmt.Errorf("%s is a binary file; name a text file", m.Subject)
	}
	m.add(source{path: path, name: m.Subject, text: text, lines: numbered(text)})
	return m, err
}

// Diff collects a scope's changes under the root. Where that ends at the work tree, unsaved buffers count.
func (c Collector) Diff(ctx context.Context, repo git.Repo, scope git.Scope, subject string) (Material, error) {
	m := Material{Subject: subject}
	scope.Paths = []string{c.Root}
	files, err := repo.Diff(ctx, scope)
	if err != nil {
		return m, err
	}
	for i, shown := range repo.Show(ctx, files, !scope.Staged) {
		files[i].FileDiff = shown
	}
	if !scope.Staged {
		if files, err = c.withBuffers(ctx, files); err != nil {
			return m, err
		}
	}
	slices.SortFunc(files, func(a, b git.File) int { return cmp.Compare(a.Path, b.Path) })
	for _, f := range files {
		if _, withheld := git.Withhold([]git.File{f}, c.Agent.Policy.Secret); withheld != nil {
			m.leaveOut(c.name(f.Path), secret)
		} else if s, ok := c.admit(&m, f.Path, c.name(f.Path)); ok && f.Binary {
			m.leaveOut(s.name, "binary or very large")
		} else if ok {
			s.lines, s.diff = changedLines(f), true
			m.add(s)
		}
	}
	return m, nil
}

// withBuffers makes each unsaved buffer the later side of its file's change.
func (c Collector) withBuffers(ctx context.Context, files []git.File) ([]git.File, error) {
	tree := c.tree(c.Root)
	if len(tree.Unsaved) == 0 {
		return files, nil
	}
	listed, err := tree.Files(ctx)
	for _, path := range slices.Sorted(maps.Keys(tree.Unsaved)) {
		i := slices.IndexFunc(files, func(f git.File) bool { return f.Path == path })
		if i >= 0 && files[i].Change != nil {
			files[i].Change = new(change.Replace(path, files[i].Change.Before, tree.Unsaved[path]))
		} else if i < 0 && slices.Contains(listed, path) {
			saved, _ := os.ReadFile(path) // git sees no change in it; a new buffer has no file
			var f git.File
			f.Path, f.Change = path, new(change.Replace(path, string(saved), tree.Unsaved[path]))
			files = append(files, f)
		}
	}
	return files, err
}

// admit reads a file, or notes why it is left out. Its place is its name under the folder that was asked for.
func (c Collector) admit(m *Material, path, place string) (source, bool) {
	s := source{path: path, name: c.name(path)}
	if folder := vendoredIn(place); folder != "" {
		m.leaveOut(strings.TrimSuffix(s.name, place)+folder, "vendored")
		return s, false
	}
	reason := reasonByName(place)
	if info, err := os.Lstat(path); c.Agent.Policy.Secret(path) {
		reason = secret
	} else if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		reason = "link"
	} else if c.Wrote(path) {
		reason = ownOutput
	}
	if reason == "" {
		var err error
		if s.text, err = c.Agent.Workspace.Read(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			reason = "unreadable"
		} else {
			reason = reasonByText(filepath.Ext(path), s.text)
		}
	}
	if reason != "" {
		m.leaveOut(s.name, reason)
	}
	return s, reason == ""
}

func (m *Material) add(s source) {
	if len(s.lines) > 0 {
		m.sources = append(m.sources, s)
	}
}

func (m *Material) leaveOut(name, reason string) {
	if o := (Omission{name, reason}); len(m.LeftOut) == 0 || m.LeftOut[len(m.LeftOut)-1] != o {
		m.LeftOut = append(m.LeftOut, o)
	}
}

func numbered(text string) []line {
	lines := make([]line, 0, change.Lines(text))
	for text := range strings.Lines(change.Plain(text)) {
		lines = append(lines, line{len(lines) + 1, strings.TrimSuffix(text, "\n")})
	}
	return lines
}
