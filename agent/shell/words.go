package shell

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// hole stands in a word for text that is known only when the line runs. No line that is parsed holds it.
const hole = "\x01"

// maxListed is how many folder entries are read for one line's globs and recursive reads.
const maxListed = 500_000

func hasHole(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, hole) })
}

// expansions judges the substitutions and variables under a node.
func (w *walker) expansions(node syntax.Node, at folders) {
	syntax.Walk(node, func(part syntax.Node) bool {
		switch p := part.(type) {
		case *syntax.CmdSubst:
			w.list(p.Stmts, at)
		case *syntax.ProcSubst:
			w.list(p.Stmts, at)
		case *syntax.ParamExp:
			if !plain(p) {
				w.nested(p, at)
			} else if name := p.Param.Value; !w.assigned[name] && !publicVariable(name) {
				w.unclear("it uses $%s, which may hold anything", name)
			}
		case *syntax.ArithmExp, *syntax.ArrayExpr:
			w.nested(p, at)
		case *syntax.ExtGlob:
			w.opaque(brief(w.text(p)) + " is not understood")
		default:
			return true
		}
		return false
	})
}

// plain reports whether an expansion is $NAME or ${NAME}. Some of the other forms run code.
func plain(p *syntax.ParamExp) bool {
	return p.Param != nil && !p.Excl && !p.Length && p.Index == nil && p.Slice == nil && p.Repl == nil && p.Names == 0 && p.Exp == nil
}

// fields expands a word as the shell would in a folder, with or without globs.
func (w *walker) fields(word *syntax.Word, dir string, globs bool) []string {
	for node := range syntax.Preorder(word) {
		switch n := node.(type) {
		case *syntax.ParamExp:
			if !plain(n) {
				return []string{hole}
			}
		case *syntax.ArithmExp, *syntax.ExtGlob:
			return []string{hole}
		}
	}
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			switch {
			case name == "IFS":
				return ""
			case name == "HOME":
				return w.Getenv(name)
			case name == "PWD" && dir != "":
				return dir
			}
			return hole
		}),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(out, hole)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "/dev/null", nil }, // its commands are judged by themselves
	}
	const maxFields = 20_000
	words, err := expand.Fields(config, word)
	if globs && err == nil && slices.ContainsFunc(words, isGlob) && !hasHole(words...) {
		// The library takes "link/.." away, where the system follows the link.
		if dir == "" || slices.ContainsFunc(words, func(text string) bool { return strings.Contains(strings.TrimLeft(text, "./"), "/..") }) {
			return []string{hole}
		}
		config.ReadDir2 = w.globEntries
		words, err = expand.Fields(config, word)
	}
	if err != nil || len(words) > maxFields || w.listed > maxListed {
		return []string{hole}
	}
	return words
}

func isGlob(word string) bool { return strings.ContainsAny(word, "*?[") }

// globEntries lists a folder with "..", which a pattern such as .? matches in all but recent shells.
func (w *walker) globEntries(dir string) ([]fs.DirEntry, error) {
	if w.listed > maxListed {
		return nil, errors.New("too many files")
	}
	entries, err := os.ReadDir(dir)
	if parent, err := os.Stat(dir + "/.."); err == nil {
		entries = append(entries, fs.FileInfoToDirEntry(parent))
	}
	w.listed += len(entries)
	return entries, err
}

// assignment judges the value of NAME=value, and returns it as one word.
func (w *walker) assignment(a *syntax.Assign, dir string) string {
	if a.Index != nil {
		w.nested(a, folders{dir})
		return hole
	}
	w.expansions(a, folders{dir})
	value := ""
	if a.Value != nil {
		value = strings.Join(w.fields(a.Value, dir, false), " ")
	}
	if a.Name == nil {
		return value
	}
	return a.Name.Value + "=" + value
}

// assign takes a variable that the line sets for itself. Programs and the shell heed upper-case names, and a few others.
func (w *walker) assign(name string) {
	ownUse := name == strings.ToLower(name) && w.Getenv(name) == "" && name != "_" && name != "histchars"
	if w.assigned[name] = true; !ownUse && !harmlessVariable(name) {
		w.unclear("setting %s can change what runs", name)
	}
}

// harmlessVariable reports whether no value of a variable makes a program run other code or write elsewhere.
func harmlessVariable(name string) bool {
	return slices.Contains([]string{
		"CI", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "COLUMNS", "TZ", "LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "DEBUG", "NODE_ENV",
		"CGO_ENABLED", "GOOS", "GOARCH", "GOMAXPROCS", "GOTRACEBACK", "RUST_BACKTRACE", "RUST_LOG", "CARGO_TERM_COLOR",
		"PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED",
	}, name)
}

// publicVariable reports whether a variable's value may be shown to a model.
func publicVariable(name string) bool {
	return harmlessVariable(name) || isNumber(name) || slices.Contains([]string{
		"?", "$", "#", "!", "HOME", "PWD", "OLDPWD", "PATH", "USER", "SHELL", "TMPDIR", "OSTYPE", "GOPATH", "GOROOT", "VIRTUAL_ENV", "JAVA_HOME",
	}, name)
}
