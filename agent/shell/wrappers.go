package shell

import (
	"slices"
	"strings"
)

// unwrap judges a command that runs another, and reports whether it is one.
func (c *call) unwrap(name string) (after folders, wraps bool) {
	args := c.words[1:]
	switch name {
	case "env":
		for ; len(args) > 0 && strings.Contains(args[0], "=") && !strings.HasPrefix(args[0], "-"); args = args[1:] {
			c.setEnv(args[0])
		}
		return c.passOn(flags{}, args, 0), true
	case "timeout":
		return c.passOn(flags{"k:s:v", "foreground preserve-status kill-after= signal="}, args, 1), true
	case "nice":
		return c.passOn(flags{"n:", "adjustment="}, args, 0), true
	case "stdbuf":
		return c.passOn(flags{short: "i:o:e:"}, args, 0), true
	case "command", "builtin", "nohup", "time", "exec":
		if name == "command" && len(args) > 0 && (args[0] == "-v" || args[0] == "-V") {
			return folders{c.dir}, true
		}
		return c.passOn(flags{short: "p"}, args, 0), true
	case "xargs":
		c.xargs(args)
	case "sh", "bash", "dash", "zsh", "ksh", "fish":
		c.subshell(name, args)
	case "eval":
		c.unclear("eval is not understood")
		return c.script(strings.Join(args, " "), c.Posix, folders{c.dir}), true
	case "sudo", "doas", "su", "runuser", "pkexec", "chroot", "nsenter", "unshare", "setsid", "ionice", "chrt", "taskset", "flock", "watch",
		"strace", "busybox", "parallel", "script", "trap", "alias", "caffeinate", "npx", "bunx", "uvx":
		c.conceals()
	case "uv", "poetry", "pipenv", "bundle", "npm", "pnpm", "yarn", "direnv", "mise":
		if len(args) == 0 || args[0] != "exec" && (args[0] != "run" || slices.Contains([]string{"npm", "pnpm", "yarn"}, name)) {
			return nil, false
		}
		c.conceals()
	default:
		return nil, false
	}
	return folders{c.dir}, true
}

// passOn is for a wrapper that needs no cover of its own. The command follows its options, and skip operands.
func (c *call) passOn(known flags, args []string, skip int) folders {
	inner, ok := known.leading(args)
	if !ok || len(inner.operands) <= skip || hasHole(args[:len(args)-len(inner.operands)+skip]...) || !c.genuine() {
		c.conceals()
		return folders{c.dir}
	}
	return c.inner(inner.operands[skip:]).or(folders{c.dir})
}

// inner judges a command that this one runs.
func (c *call) inner(words []string) folders {
	if c.nesting++; c.nesting > maxNesting {
		c.opaque("its commands are nested too deeply")
		words = nil
	}
	defer func() { c.nesting-- }()
	return (&call{walker: c.walker, dir: c.dir, env: c.env, words: words, spelled: words}).judge()
}

// conceals is for a wrapper that needs a rule for the whole of it. Deny rules still find the command among its words.
func (c *call) conceals() {
	c.acts()
	c.checkDeniedAnywhere(c.words[1:])
	for _, word := range c.words[1:] {
		if _, value, found := strings.Cut(word, "="); found {
			c.onlyDenials(value)
		}
		if strings.ContainsAny(word, " \t\n;&|") {
			c.onlyDenials(word)
		}
	}
}

// onlyDenials holds text that may be a script against the deny rules, and against nothing else.
func (c *call) onlyDenials(text string) {
	if len(c.deny) == 0 || c.nesting > maxNesting {
		return
	}
	side := &walker{Judge: c.Judge, deny: c.deny, nesting: c.nesting, assigned: map[string]bool{}, noted: map[Concern]bool{}}
	side.Probe = nil
	if side.script(text, false, folders{c.dir}); side.verdict.Denied != "" {
		c.verdict.Denied = side.verdict.Denied
	}
}

func (c *call) xargs(args []string) {
	given, ok := flags{"0rtxn:P:L:d:I:s:", "null no-run-if-empty max-args= max-procs= delimiter="}.leading(args)
	if !ok || len(given.operands) == 0 || hasHole(args...) || !c.genuine() {
		c.conceals()
		return
	}
	words := append(slices.Clone(given.operands), hole)
	for _, marker := range given.values("I") {
		words = words[:len(given.operands)]
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], marker, hole)
		}
	}
	c.inner(words)
}

func (c *call) subshell(name string, args []string) {
	given, ok := flags{short: "ceuxo:"}.leading(args)
	ok = ok && !slices.ContainsFunc(given.values("o"), func(option string) bool { return option != "pipefail" })
	switch {
	case ok && given.has("c") && len(given.operands) > 0:
		if len(c.env) > 0 || len(given.operands) > 1 || !c.genuine() || !slices.Contains([]string{"sh", "bash", "dash"}, name) {
			c.acts()
		}
		c.script(given.operands[0], name == "sh" || name == "dash", folders{c.dir})
	case !slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }) && !slices.Contains(args, "--version"), hasHole(args...):
		c.opaque(name + " runs commands that are known only then")
	default:
		c.conceals()
	}
}
