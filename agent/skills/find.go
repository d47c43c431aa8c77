package skills

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stoker/agent/change"
	"stoker/agent/store"
	"stoker/agent/workspace"
)

const (
	maxFile  = 1 << 20
	maxDepth = 3 // of folders that only group skills or templates
)

// Skills returns every skill, by name. Of those that share a name, all but the nearest have a Problem.
func (l *Library) Skills() []Skill {
	var list []Skill
	for _, home := range l.homes() {
		list = l.findSkills(list, filepath.Join(home, "skills"), maxDepth)
	}
	off := l.agent.Config.Get().Disabled.Skills
	for i, s := range list {
		list[i].Off = slices.Contains(off, s.Name)
	}
	return l.ranked(list)
}

// Templates does the same for prompt templates.
func (l *Library) Templates() []Skill {
	var list []Skill
	for _, home := range l.homes() {
		for _, folder := range []string{"prompts", "commands"} {
			list = l.findTemplates(list, filepath.Join(home, folder), "", maxDepth)
		}
	}
	return l.ranked(list)
}

// homes returns the folders that may hold skills and templates, the nearest first.
func (l *Library) homes() []string {
	var homes []string
	w := l.agent.Workspace
	for _, root := range w.Roots() {
		homes = append(homes, filepath.Join(root, ".stoker"), filepath.Join(root, ".agents"), filepath.Join(root, ".claude"))
	}
	return append(homes, l.agent.Config.Dir, w.Abs("~/.agents"), w.Abs("~/.claude"))
}

// names lists a folder without its hidden entries. One that is missing or unreadable is empty.
func names(folder string) []string {
	entries, _ := os.ReadDir(folder)
	var list []string
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && name != "node_modules" {
			list = append(list, name)
		}
	}
	return list
}

func (l *Library) findSkills(list []Skill, folder string, depth int) []Skill {
	for _, name := range names(folder) {
		path := filepath.Join(folder, name, "SKILL.md")
		if info, err := os.Stat(path); err == nil {
			list = append(list, l.describe(Skill{Name: name, Path: path}, info))
		} else if depth > 1 && !l.escapes(filepath.Dir(path)) {
			list = l.findSkills(list, filepath.Dir(path), depth-1)
		}
	}
	return list
}

func (l *Library) findTemplates(list []Skill, folder, prefix string, depth int) []Skill {
	for _, name := range names(folder) {
		path := filepath.Join(folder, name)
		switch info, err := os.Stat(path); {
		case err != nil:
		case info.IsDir() && depth > 1 && !l.escapes(path):
			list = l.findTemplates(list, path, prefix+name+":", depth-1)
		case strings.EqualFold(filepath.Ext(name), ".md"):
			list = append(list, l.describe(Skill{Name: prefix + name[:len(name)-len(".md")], Path: path, Template: true}, info))
		}
	}
	return list
}

// escapes reports whether a path of the project is a link that leads out of it.
func (l *Library) escapes(path string) bool {
	w := l.agent.Workspace
	ofProject := slices.ContainsFunc(w.Roots(), func(root string) bool {
		_, within := workspace.Within(root, path)
		return within
	})
	if !ofProject {
		return false
	}
	_, _, stays := w.RootOf(path)
	return !stays
}

// A parsedFile spares completion from reading every skill at every key.
type parsedFile struct {
	size     int64
	modified time.Time
	skill    Skill
}

func (l *Library) describe(s Skill, info os.FileInfo) Skill {
	if held, ok := l.known.Load(s.Path); ok {
		if held := held.(parsedFile); held.size == info.Size() && held.modified.Equal(info.ModTime()) {
			return held.skill
		}
	}
	if l.agent.Policy.Secret(s.Path) || l.escapes(s.Path) {
		s.Problem = "it links to a secret file or out of the project"
	} else if text, err := l.read(s.Path); err != nil {
		s.Problem = err.Error()
	} else {
		s = parse(s, text)
	}
	l.known.Store(s.Path, parsedFile{info.Size(), info.ModTime(), s})
	return s
}

func (l *Library) read(path string) (string, error) {
	raw, err := l.agent.Workspace.Read(path)
	if err != nil {
		return "", err
	}
	if len(raw) > maxFile {
		return "", fmt.Errorf("it is over the limit of %d MiB; move most of it to other files", maxFile>>20)
	}
	text := change.Plain(store.Decode(raw))
	if err := store.CheckText(text); err != nil {
		return "", err
	}
	return text, nil
}

// ranked sorts a list that has the nearest first, and marks what is hidden. A second link to one file is dropped.
func (l *Library) ranked(list []Skill) (sorted []Skill) {
	nearest := map[string]string{}
	for _, s := range list {
		switch first, taken := nearest[s.Name]; {
		case !taken && s.Problem == "":
			nearest[s.Name] = s.Path
		case taken && workspace.Resolve(first) == workspace.Resolve(s.Path):
			continue
		case taken:
			s.Problem = cmp.Or(s.Problem, "it is hidden by "+l.agent.Workspace.Name(first))
		}
		sorted = append(sorted, s)
	}
	slices.SortStableFunc(sorted, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	return sorted
}
