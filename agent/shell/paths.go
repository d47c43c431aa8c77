package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/workspace"
)

// A depth is how much of a path a command prints.
type depth int

const (
	names    depth = iota // that it exists, and what it holds by name
	contents              // a file's text
)

// abs returns a word as a path, or "" if it is not known. It is not cleaned, since "link/.." is not ".".
func (c *call) abs(word string) string {
	switch {
	case hasHole(word):
		return ""
	case filepath.IsAbs(word):
		return word
	case c.dir == "":
		return ""
	}
	return c.dir + string(filepath.Separator) + word
}

// resolve follows links, but for those under /proc and /dev, which lead elsewhere for each process.
func resolve(path string) string {
	if clean := filepath.Clean(path); strings.HasPrefix(path, "/proc/") || strings.HasPrefix(clean, "/proc/") || strings.HasPrefix(clean, "/dev/fd/") {
		return "/proc/self"
	}
	return workspace.Resolve(path)
}

func (w *walker) secret(path string) bool {
	return w.Secret(filepath.Clean(path)) || w.Secret(resolve(path))
}

func (w *walker) name(path string) string {
	if rel, inside := workspace.Within(w.Dir, filepath.Clean(path)); inside {
		return rel
	}
	return path
}

func (c *call) reads(how depth, words ...string) {
	for _, word := range words {
		path := c.abs(word)
		switch {
		case word == "-" || word == "/dev/null":
			continue
		case path == "":
			c.unclear("%s reads files that are known only when it runs", brief(strings.Join(c.spelled, " ")))
			continue
		case how == contents && c.secret(path) && !isFolder(path):
			c.note(Concern{Kind: Names, Why: c.name(path) + " may hold secrets", Path: resolve(path)})
		}
		if !c.Free(resolve(path)) {
			c.needsRule(Leaves, c.spelled, "reads outside the project's own files")
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// namesSecret takes a word that may or may not be a path.
func (c *call) namesSecret(word string) {
	if path := c.abs(word); path != "" && word != "" && c.secret(path) && isFile(path) {
		c.note(Concern{Kind: Names, Why: c.name(path) + " may hold secrets", Path: resolve(path)})
	}
}

func (c *call) unseen(why string) {
	c.note(Concern{Kind: Unseen, Why: brief(strings.Join(c.spelled, " ")) + " " + why})
}

func (c *call) reaches(path string) {
	c.note(Concern{Kind: Reaches, Why: "it would read " + c.name(path) + ", which may hold secrets", Path: resolve(path)})
}

// A tree says which of the files under a folder a command reads.
type tree struct {
	follows bool // links
	skips   func(name string, folder bool) bool
}

// readsTrees takes operands that are read with all that is under them.
func (c *call) readsTrees(t tree, words []string) {
	c.reads(contents, words...)
	for _, word := range words {
		if top := c.abs(word); top != "" && isFolder(top) {
			// Outside the project a folder may be the whole disk, so give up early.
			const outside = 20_000
			limit := maxListed
			if !c.Free(resolve(top)) {
				limit = c.listed + outside
			}
			if c.Probe == nil || !c.descend(t, workspace.Resolve(top), limit, map[string]bool{}) {
				c.unseen("reads too many files to rule out secret ones")
			}
		}
	}
}

func (c *call) descend(t tree, folder string, limit int, entered map[string]bool) (whole bool) {
	if entered[folder] {
		return true
	}
	entered[folder] = true
	entries, _ := os.ReadDir(folder) // what cannot be listed cannot be read either
	if c.listed += len(entries) + 1; c.listed > limit {
		return false
	}
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		path := filepath.Join(folder, entry.Name())
		real, inner := path, entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			if !t.follows {
				return false
			}
			real, inner = resolve(path), isFolder(path)
		}
		if t.skips != nil && t.skips(entry.Name(), inner) {
			return false
		}
		if real != path && !c.Free(real) {
			c.needsRule(Leaves, c.spelled, "follows a link out of the project")
		}
		if !inner && (c.Secret(path) || real != path && c.Secret(real)) {
			c.reaches(path)
		}
		return inner && !c.descend(t, real, limit, entered)
	})
}

// writes takes the target of a redirection. Its rule is "> PATH".
func (w *walker) writes(dir, target string) {
	path := (&call{walker: w, dir: dir}).abs(target)
	if path == "" {
		w.unclear("it writes to a file that is known only when it runs")
		return
	}
	real := resolve(path)
	name := real
	if rel, inside := workspace.Within(workspace.Resolve(w.Dir), real); inside {
		name = filepath.ToSlash(rel)
	}
	switch {
	case w.secret(path) && isFile(path):
		w.note(Concern{Kind: Names, Why: name + " may hold secrets", Path: real})
		w.unclear("it writes to %s", name)
	case w.Guarded(real):
		w.note(Concern{Kind: Guarded, Why: "it writes to " + name + ", which can make code run later", Path: real})
	case name == real && !slices.ContainsFunc(w.allow, func(p pattern) bool {
		return len(p.words) > 1 && filepath.IsAbs(p.words[1]) && p.matches([]string{">", name})
	}):
		// "> *" is for the project alone; elsewhere a rule has to spell the folder out.
		w.note(Concern{Kind: Acts, Why: "it writes to " + name + ", outside the project", Rule: exactRule([]string{">", name})})
	default:
		w.needsRule(Acts, []string{">", name}, "writes to a file")
	}
}
