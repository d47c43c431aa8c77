package shell

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Limits on the work for one line. What lies beyond them is not understood.
const (
	maxNesting = 8
	maxFolders = 4
	maxLine    = 256 << 10
)

// folders are the working folders that the shell may be in. An empty name is one that is not known.
type folders []string

func (f folders) or(other folders) folders {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(f, other))))
	if len(all) > maxFolders {
		return folders{""}
	}
	return all
}

type walker struct {
	Judge
	allow, deny []pattern
	verdict     Verdict
	noted       map[Concern]bool
	assigned    map[string]bool // the variables that the line itself sets
	source      string          // of the script being walked
	nesting     int
	listed      int // folder entries read so far
}

func (w *walker) note(c Concern) {
	if !w.noted[c] {
		w.noted[c] = true
		w.verdict.Concerns = append(w.verdict.Concerns, c)
	}
}

func (w *walker) unclear(format string, args ...any) {
	w.note(Concern{Kind: Unclear, Why: fmt.Sprintf(format, args...)})
}

// opaque notes code that cannot be read beforehand, and so may hold any command.
func (w *walker) opaque(why string) {
	w.unclear("%s", why)
	if len(w.deny) > 0 {
		w.note(Concern{Kind: Evades, Why: why + ", so your deny rules cannot be checked"})
	}
}

func (w *walker) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(w.source))
	return w.source[min(int(node.Pos().Offset()), end):end]
}

func (w *walker) script(text string, posix bool, at folders) folders {
	outer := w.source
	w.source, w.nesting = text, w.nesting+1
	defer func() { w.source, w.nesting = outer, w.nesting-1 }()
	var file *syntax.File
	if w.nesting <= maxNesting && len(text) <= maxLine && !strings.ContainsFunc(text, isControl) {
		if parsed, err := parse(text, posix); err == nil && !w.ambiguous(parsed) {
			file = parsed
		}
	}
	if file == nil {
		w.opaque("it cannot be parsed with certainty")
		// A shell runs what stands before a mistake.
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";&|\n\r()`{}", r) }) {
			w.checkDeniedAnywhere(strings.Fields(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(part)))
		}
		return folders{""}
	}
	passed, failed := w.list(file.Stmts, at)
	return passed.or(failed)
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// ambiguous reports the forms on which parsers are known to disagree.
func (w *walker) ambiguous(file *syntax.File) (found bool) {
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.Comment:
			at := min(int(n.Pos().Offset()), len(w.source))
			found = found || at > 0 && !strings.Contains(" \t\n", w.source[at-1:at]) || strings.HasSuffix(w.source[:at], "\\\n") || strings.Contains(n.Text, "\\\n")
		case *syntax.CmdSubst:
			found = found || n.Backquotes && strings.ContainsAny(w.text(n), `\'"#`)
		}
	}
	return found
}

// list returns where the shell may be when the last statement has passed, and when it has failed.
func (w *walker) list(statements []*syntax.Stmt, at folders) (passed, failed folders) {
	passed, failed = at, at
	for _, s := range statements {
		passed, failed = w.statement(s, passed.or(failed))
	}
	return passed, failed
}

func (w *walker) statement(s *syntax.Stmt, at folders) (passed, failed folders) {
	for _, r := range s.Redirs {
		w.redirection(r, at)
	}
	passed, failed = w.command(s, at)
	switch {
	case s.Background:
		return at, at
	case s.Negated:
		return failed, passed
	}
	return passed, failed
}

func (w *walker) command(s *syntax.Stmt, at folders) (passed, failed folders) {
	switch c := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return w.call(c, at), at
	case *syntax.BinaryCmd:
		return w.binary(c, at)
	case *syntax.Block:
		return w.list(c.Stmts, at)
	case *syntax.Subshell:
		w.list(c.Stmts, at)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return w.statement(c.Stmt, at)
		}
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			holds, fails := w.list(c.Cond, at)
			passed, failed = w.list(c.Then, holds)
			at = fails.or(passed).or(failed)
		}
	case *syntax.ForClause:
		if over, ok := c.Loop.(*syntax.WordIter); ok && !c.Select {
			w.expansions(over, at)
			w.assign(over.Name.Value)
		} else {
			w.nested(c.Loop, at)
		}
		at = w.loop(c.Do, at)
	case *syntax.WhileClause:
		at = w.loop(slices.Concat(c.Cond, c.Do), at)
	case *syntax.DeclClause:
		w.declaration(c, at)
	default:
		w.nested(c, at)
	}
	return at, at
}

func (w *walker) binary(c *syntax.BinaryCmd, at folders) (passed, failed folders) {
	first, firstFailed := w.statement(c.X, at)
	switch c.Op {
	case syntax.AndStmt:
		passed, failed = w.statement(c.Y, first)
		return passed, failed.or(firstFailed)
	case syntax.OrStmt:
		passed, failed = w.statement(c.Y, firstFailed)
		return passed.or(first), failed
	}
	w.statement(c.Y, at) // each side of a pipe is a shell of its own
	return at, at
}

func (w *walker) loop(body []*syntax.Stmt, at folders) folders {
	if passed, failed := w.list(body, at); !slices.Equal(passed.or(failed), at) {
		w.unclear("it changes folder in a loop")
		return folders{""}
	}
	return at
}

// nested takes a construct that is not understood, and still judges the commands in it.
func (w *walker) nested(node syntax.Node, at folders) {
	w.unclear("%s is not understood", brief(w.text(node)))
	syntax.Walk(node, func(inner syntax.Node) bool {
		s, ok := inner.(*syntax.Stmt)
		if ok {
			w.statement(s, at)
		}
		return !ok
	})
}

func (w *walker) declaration(c *syntax.DeclClause, at folders) {
	for _, dir := range at {
		words := []string{c.Variant.Value}
		harmless := c.Variant.Value == "export" && len(c.Args) > 0
		for _, a := range c.Args {
			words = append(words, w.assignment(a, dir))
			harmless = harmless && a.Name != nil && harmlessVariable(a.Name.Value)
		}
		if w.checkDenied(words); !harmless {
			w.needsRule(Acts, words, "sets variables that can change what runs")
		}
	}
}

func (w *walker) redirection(r *syntax.Redirect, at folders) {
	if r.N != nil && !isNumber(r.N.Value) {
		w.unclear("%s is not understood", brief(w.text(r)))
	}
	if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
		if r.Hdoc != nil {
			w.expansions(r.Hdoc, at)
		}
		return
	}
	w.expansions(r.Word, at)
	for _, dir := range at {
		for _, target := range w.fields(r.Word, dir, true) {
			duplicates := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && (isNumber(target) || target == "-")
			switch {
			case r.Op == syntax.WordHdoc, duplicates, slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target):
			case r.Op == syntax.RdrIn:
				(&call{walker: w, dir: dir, spelled: []string{"<", target}}).reads(contents, target)
			default:
				w.writes(dir, target)
			}
		}
	}
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// brief returns the start of a piece of a line, to name it in a reason.
func brief(text string) string {
	const most = 60
	text = strings.ReplaceAll(strings.Join(strings.Fields(text), " "), hole, "…")
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return "`" + text + "`"
}
