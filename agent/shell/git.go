package shell

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// historyFlags are those of diff, show and log that neither write nor run anything.
func historyFlags() flags {
	return flags{
		digits + "abipsuwzEFMRUWn:S:G:",
		"all branches tags remotes oneline graph decorate no-decorate abbrev abbrev-commit pretty format date= reverse follow first-parent merges no-merges " +
			"author= grep= since= until= after= before= max-count= skip= left-right cached staged merge-base stat shortstat numstat summary compact-summary " +
			"name-only name-status patch no-patch unified word-diff function-context check quiet exit-code color no-color no-ext-diff no-textconv " +
			"diff-filter= find-renames no-renames ignore-all-space ignore-space-change ignore-blank-lines minimal patience histogram",
	}
}

func git(c *call) bool {
	global, ok := flags{"PC:", "no-pager no-optional-locks version"}.leading(c.words[1:])
	in := *c
	for _, folder := range global.values("C") {
		in.reads(names, folder)
		in.dir = in.abs(folder)
	}
	if len(global.operands) == 0 {
		return ok && global.has("version")
	}
	name, args := global.operands[0], global.operands[1:]
	if ok && !hasHole(c.words...) && in.dir != "" && in.gitSubcommand(name, args) {
		return true
	}
	printers := []string{"diff", "show", "log", "grep", "blame", "annotate", "cat-file", "archive", "format-patch", "whatchanged", "diff-tree", "diff-index", "diff-files"}
	if slices.ContainsFunc(c.words, func(word string) bool { return slices.Contains(printers, word) }) {
		in.checkTracked(args)
	}
	return false
}

func (c *call) gitSubcommand(name string, args []string) bool {
	var known flags
	listing := false
	switch name {
	case "diff", "show", "log":
		return c.gitHistory(name, args)
	case "grep":
		return c.gitGrep(args)
	case "blame":
		given, ok := flags{"eswL:", "porcelain date="}.parse(args)
		c.reads(names, given.operands...)
		c.checkPrinted(c.dir, given.operands)
		return ok && c.plainRepository()
	case "status":
		known = flags{"bsuz", "short branch porcelain untracked-files ignored"}
		args = slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "-uno" || word == "-uall" })
	case "ls-files":
		known = flags{"cdmoz", "cached deleted modified others exclude-standard"}
	case "ls-tree":
		known = flags{"dr", "name-only"}
	case "rev-parse":
		known = flags{"q", "abbrev-ref short verify show-toplevel show-prefix git-dir is-inside-work-tree"}
	case "rev-list", "shortlog", "merge-base", "describe", "check-ignore":
		known = flags{"nsev", "count all tags always"}
	case "branch":
		known, listing = flags{"arv", "all remotes list show-current verbose no-color sort="}, true
	case "tag":
		known, listing = flags{"l", "list sort="}, true
	case "remote":
		known, listing = flags{short: "v"}, true
	case "stash", "worktree":
		return slices.Equal(args, []string{"list"}) && c.plainRepository()
	default:
		return false
	}
	given, ok := known.parse(args)
	if !ok || listing && len(given.operands) > 0 && !given.has("l", "list") {
		return false
	}
	c.reads(names, ".")
	return c.plainRepository()
}

func (c *call) probe(stdin string, argv ...string) (string, error) {
	if c.Probe == nil || c.dir == "" || !c.installed(argv[0]) {
		return "", errors.ErrUnsupported
	}
	return c.Probe(c.dir, stdin, argv...)
}

// plainRepository reports that the repository's own settings, which may have come with it, name no program for git
// to run, and no password for it to print. The user's global settings are theirs.
func (c *call) plainRepository() bool {
	const keys = `^(core\.(fsmonitor|worktree)|diff\.external|diff\..*\.(command|textconv)|filter\..*\.(clean|smudge|process)|gpg\.(.*\.)?program|remote\..*\.(url|uploadpack))$`
	if !isFolder(c.dir) {
		return true
	}
	listed, err := c.probe("", "git", "config", "--show-scope", "--get-regexp", keys)
	for line := range strings.Lines(listed) {
		scope, setting, _ := strings.Cut(strings.TrimSpace(line), "\t")
		key, value, _ := strings.Cut(setting, " ")
		switch {
		case scope == "global" || scope == "system":
		case strings.HasSuffix(key, ".url"):
			if strings.HasPrefix(value, "http") && strings.Contains(value, "@") && slices.Contains(c.words, "remote") {
				c.unseen("would print the credentials in a remote's address")
			}
		case key == "core.worktree": // as in a submodule
		case !slices.Contains([]string{"true", "false", "git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"}, value):
			return false
		}
	}
	return err == nil
}

// gitHistory asks git which files the same command would print.
func (c *call) gitHistory(name string, args []string) bool {
	given, ok := historyFlags().parse(args)
	if c.reads(names, append(given.operands, ".")...); !ok || !c.plainRepository() {
		return false
	}
	if name != "log" && !c.checkObjects(given.operands) && name == "show" {
		return true
	}
	patches := given.has("p", "u", "U", "W", "patch", "unified", "word-diff", "function-context", "check")
	if !patches && (name == "log" || given.has("s", "no-patch", "quiet", "stat", "shortstat", "numstat", "name-only", "name-status")) {
		return true
	}
	args = slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "--check" || word == "--exit-code" })
	listed, err := c.probe("", slices.Concat([]string{"git", "--no-optional-locks", name, "--name-status", "-z", "--format="}, args)...)
	if err != nil && !c.fails(name, args) {
		c.unseen("may print a secret file")
	}
	c.checkPrinted(c.top(), strings.FieldsFunc(listed, func(r rune) bool { return r == 0 || r == '\n' }))
	return true
}

// fails reports whether a command is refused as it stands, as for a revision that does not exist.
func (c *call) fails(name string, args []string) bool {
	printed, err := c.probe("", slices.Concat([]string{"git", "--no-optional-locks", name}, args)...)
	return err != nil && printed == ""
}

// checkObjects judges the operands that are a file's text, as REV:PATH or a blob's hash is, and reports whether others are left to judge.
func (c *call) checkObjects(operands []string) bool {
	var objects []string
	for _, word := range operands {
		for object := range strings.SplitSeq(strings.ReplaceAll(word, "...", ".."), "..") {
			objects = append(objects, strings.ReplaceAll(object, "\n", " "))
		}
		c.checkBlob(word)
	}
	if len(objects) == 0 {
		return true
	}
	kinds, err := c.probe(strings.Join(objects, "^{}\n")+"^{}\n", "git", "cat-file", "--batch-check=%(objecttype)")
	if err != nil && !strings.Contains(err.Error(), "not a git repository") || slices.Contains(strings.Split(kinds, "\n"), "blob") {
		c.unseen("prints an object that may be a secret file")
		return false
	}
	return slices.ContainsFunc(operands, func(word string) bool { return strings.Index(word, ":") < 1 || strings.ContainsAny(word, "{@") })
}

func (c *call) checkBlob(word string) {
	if at := strings.LastIndexByte(word, ':'); at >= 0 {
		c.checkPrinted(c.top(), []string{word[at+1:]})
		c.checkPrinted(c.dir, []string{word[at+1:]})
	}
}

func (c *call) gitGrep(args []string) bool {
	_, ok := flags{"cEFhHiIlnoPvwA:B:C:e:", "cached count line-number ignore-case files-with-matches untracked"}.parse(args)
	if c.reads(names, "."); !ok || !c.plainRepository() {
		return false
	}
	listed, err := c.probe("", slices.Concat([]string{"git", "grep", "-l", "-z", "--full-name"}, args)...)
	if err != nil && !c.fails("grep", args) {
		c.unseen("may print a secret file")
	}
	for name := range strings.SplitSeq(listed, "\x00") {
		c.checkPrinted(c.top(), []string{name})
		c.checkBlob(name)
	}
	return true
}

// checkTracked is for a command that prints files, in a form that is not understood.
func (c *call) checkTracked(args []string) {
	for _, word := range args {
		c.checkBlob(word)
	}
	listed, err := c.probe("", "git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--full-name", "--", ":/")
	if errors.Is(err, errors.ErrUnsupported) {
		c.unseen("may print a secret file")
	}
	c.checkPrinted(c.top(), strings.Split(listed, "\x00"))
}

func (c *call) checkPrinted(top string, files []string) {
	for _, name := range files {
		if name != "" && c.Secret(filepath.Join(top, name)) {
			c.unseen("may print " + path.Clean(name) + ", which may hold secrets")
		}
	}
}

// top returns the top of the work tree, from which git names files.
func (c *call) top() string {
	for folder := filepath.Clean(c.dir); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return c.dir
}
