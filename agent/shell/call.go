package shell

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"stoker/agent/workspace"
)

// A call is one simple command, in one folder.
type call struct {
	*walker
	dir     string
	words   []string // with globs expanded
	spelled []string // without, as rules see them
	env     []string // the assignments before it that can change what it does
}

func (w *walker) call(c *syntax.CallExpr, at folders) (after folders) {
	for _, word := range c.Args {
		w.expansions(word, at)
	}
	for _, dir := range at {
		run := &call{walker: w, dir: dir}
		for _, a := range c.Assigns {
			if word := w.assignment(a, dir); len(c.Args) > 0 {
				run.setEnv(word)
			} else {
				w.assign(a.Name.Value)
			}
		}
		for _, word := range c.Args {
			run.words, run.spelled = append(run.words, w.fields(word, dir, true)...), append(run.spelled, w.fields(word, dir, false)...)
		}
		after = after.or(run.judge())
	}
	return after
}

func (c *call) setEnv(assignment string) {
	if name, _, _ := strings.Cut(assignment, "="); !harmlessVariable(name) {
		c.env = append(slices.Clip(c.env), assignment)
	}
}

// judge returns where the shell is once the command has passed.
func (c *call) judge() folders {
	here := folders{c.dir}
	if len(c.words) == 0 || len(c.spelled) == 0 {
		return here
	}
	c.checkDenied(c.words)
	c.checkDenied(c.spelled)
	name := path.Base(c.words[0])
	if c.verdict.Git = c.verdict.Git || name == "git"; hasHole(c.words[0]) {
		c.unclear("the program of %s is known only when it runs", brief(strings.Join(c.words, " ")))
		return here
	}
	if after, wraps := c.unwrap(name); wraps {
		return after
	}
	if name == "cd" && len(c.env) == 0 {
		return c.changeFolder()
	}
	// A reader is run even where it does not count, as it tells which secrets the command would print.
	if read := readerOf(name); read == nil || !read(c) || len(c.env) > 0 || !c.genuine() {
		c.acts()
	}
	if name == "pushd" || name == "popd" || name == "cd" {
		return folders{""}
	}
	return here
}

// acts notes a command that is not known to be read-only.
func (c *call) acts() {
	c.needsRule(Acts, slices.Concat(c.env, c.spelled), "is not known to be read-only")
	for _, word := range slices.Concat(c.env, c.words[1:]) {
		c.namesSecret(word)
		if at := strings.LastIndexAny(word, "=@:"); at >= 0 { // --file=NAME, or curl's @NAME
			c.namesSecret(word[at+1:])
		}
	}
}

func (c *call) genuine() bool { return c.installed(c.words[0]) }

// installed reports whether a program is the system's, and not one of that name in the project.
func (c *call) installed(program string) bool {
	folder, name := path.Split(program)
	if folder != "" {
		return folder == "/bin/" || folder == "/usr/bin/"
	}
	for _, folder := range filepath.SplitList(c.Getenv("PATH")) {
		if file := c.abs(filepath.Join(folder, name)); file != "" && isFile(file) {
			return !c.Free(workspace.Resolve(filepath.Dir(file))) || c.Dir == c.Getenv("HOME")
		}
	}
	return true
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func (c *call) changeFolder() folders {
	target := c.Getenv("HOME")
	if len(c.words) > 1 {
		target = c.words[1]
	}
	searched := c.Getenv("CDPATH") != "" && !filepath.IsAbs(target) && !strings.HasPrefix(target, ".")
	to := c.abs(target)
	// Where the path as spelled leads nowhere, bash tries it with its links resolved.
	if len(c.words) > 2 || strings.HasPrefix(target, "-") || searched || to == "" || workspace.Resolve(to) != workspace.Resolve(filepath.Clean(to)) {
		c.unclear("%s leads to a folder that is not known", brief(strings.Join(c.words, " ")))
		return folders{""}
	}
	c.reads(names, target)
	return folders{filepath.Clean(to)}
}
