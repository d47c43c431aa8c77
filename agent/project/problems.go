package project

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"stoker/agent/change"
	"stoker/agent/search"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// A report is a position that a tool's output names. It may lie outside the project.
type report struct {
	file         string
	line, column int
	message      string
	trace        int    // the frames of one stack share a number; the innermost in the project counts
	goPackage    string // go test names a file without its folder
	lastResort   bool
}

// parser knows output by its shape and not by its tool, as a script or a recipe may run any tool.
type parser struct {
	reports  []report
	previous string // the last line that is not blank
	headline string // the error that the frames to come belong to
	traces   int
	heading  string // the file under which ESLint lists its problems
	python   []report
	unowned  int // the first report without a goPackage
}

type shape struct {
	*regexp.Regexp
	take func(p *parser, m []string, next string)
}

var shapes = sync.OnceValue(func() []shape {
	const file, lineColumn = `((?:file://|[A-Za-z]:)?[^\s:()"'][^:"']*?)`, `:(\d+)(?::(\d+))?`
	of := func(pattern string, take func(p *parser, m []string, next string)) shape {
		return shape{regexp.MustCompile(pattern), take}
	}
	return []shape{
		of(`^--> `+file+lineColumn+`$`, func(p *parser, m []string, _ string) { // rustc, ruff
			if !strings.HasPrefix(p.previous, "note") && !strings.HasPrefix(p.previous, "help") {
				p.add(m, p.previous)
			}
		}),
		of(`panicked at `+file+lineColumn+`:$`, func(p *parser, m []string, next string) { p.add(m, next) }),
		of(`^Diff in `+file+`(?::| at line )(\d+)():$`, func(p *parser, m []string, _ string) { p.add(m, "warning: not formatted") }),
		of(`^`+file+`\((\d+),(\d+)\): (.+)`, func(p *parser, m []string, _ string) { p.add(m, m[4]) }), // tsc
		of(`^(\d+):(\d+) +(error|warning) +(.+)`, func(p *parser, m []string, _ string) { // ESLint
			p.add([]string{"", p.heading, m[1], m[2]}, m[3]+": "+strings.Join(strings.Fields(m[4]), " "))
		}),
		of(`^\S*make\S*: \*\*\* \[`+file+`:(\d+)(): (.+)\] (.+)`, func(p *parser, m []string, _ string) {
			p.add(m, "the target "+m[4]+" failed: "+m[5]).lastResort = true
		}),
		of(`^error: (?:\|-|'(.*)')$`, func(p *parser, m []string, next string) { // TAP, below a test's name
			p.headline += ": " + cmp.Or(m[1], next)
		}),
		of(`^FAIL\t(\S+)`, func(p *parser, m []string, _ string) {
			for ; p.unowned < len(p.reports); p.unowned++ {
				p.reports[p.unowned].goPackage = m[1]
			}
		}),
		of(`^(?:E +)?File "(.+)", line (\d+)()`, func(p *parser, m []string, _ string) { p.python = append(p.python, position(m, "")) }),
		of(`^(?:\S+: )?`+file+lineColumn+`(?::| -)(?: +(.*))?$`, (*parser).compilerLine),
		of(`^(?:.*\(|at (?:async )?|❯ (?:\S+ )?)?`+file+lineColumn+`(?:\)| \+0x\w+)?(?: \{)?$`, func(p *parser, m []string, _ string) {
			if p.headline != "" {
				p.add(m, p.headline).trace = p.traces
			}
		}),
	}
})

func parse(output string) []report {
	const longest = 2000
	var p parser
	lines := strings.Split(output, "\n")
	for i, raw := range lines {
		line := strings.TrimSpace(raw[:min(len(raw), longest)])
		if line == "" {
			continue
		}
		next := strings.TrimSpace(lines[min(i+1, len(lines)-1)])
		p.noteError(line)
		for _, s := range shapes() {
			if m := s.FindStringSubmatch(line); m != nil {
				s.take(&p, m, next)
				break
			}
		}
		if p.previous = line; raw[0] != ' ' {
			p.heading = line
		}
	}
	return p.reports
}

var errorLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:E {3,}|[●✖] |not ok \d+ - )(.+)|^(panic: .+|[\w.]*(?:Error|Exception)\b(?: \[\w+\])?(?:: .*|$))`)
})

// noteError starts a trace at a line that names an error. Python's frames come before that line, and all others' after it.
func (p *parser) noteError(line string) {
	m := errorLine().FindStringSubmatch(line)
	explainsPrevious := strings.HasPrefix(line, "E  ") && strings.HasPrefix(p.previous+"  ", "E  ")
	if m == nil || explainsPrevious && !strings.Contains(line, "Error: ") || strings.HasPrefix(line, "E ") && strings.Contains(line, `File "`) {
		return
	}
	p.headline = m[1] + m[2]
	p.traces++
	for _, frame := range slices.Backward(p.python) {
		frame.message, frame.trace = p.headline, p.traces
		p.reports = append(p.reports, frame)
	}
	p.python = nil
}

// compilerLine takes "file:line:column: message".
func (p *parser) compilerLine(m []string, next string) {
	message, python := m[4], strings.HasSuffix(m[1], ".py")
	switch {
	case strings.HasPrefix(message, "note:"):
	case python && (message == "" || strings.HasPrefix(message, "in ")): // a frame of pytest's
		p.python = append(p.python, position(m, ""))
	case python && m[3] == "" && !strings.Contains(message, " "): // the last one, with only the error's class
		p.add(m, cmp.Or(p.headline, message))
	default:
		p.add(m, cmp.Or(message, next))
	}
}

func position(m []string, message string) report {
	line, _ := strconv.Atoi(m[2]) // what is no number is no position
	column, _ := strconv.Atoi(m[3])
	return report{file: m[1], line: line, column: column, message: message}
}

func (p *parser) add(m []string, message string) *report {
	p.reports = append(p.reports, position(m, message))
	return &p.reports[len(p.reports)-1]
}

// maxProblems bounds the diagnostics of one check.
const maxProblems = 500

// locate keeps the reports that lie in the project's own files.
func locate(ctx context.Context, ws *workspace.Workspace, dir string, reports []report) []ui.Diagnostic {
	byName := sync.OnceValue(func() map[string][]string {
		files, _ := search.Tree{Root: dir, Runner: ws.Procs}.Files(ctx) // without them, fewer reports are placed
		index := map[string][]string{}
		for _, file := range files {
			index[filepath.Base(file)] = append(index[filepath.Base(file)], file)
		}
		return index
	})
	var problems []ui.Diagnostic
	placed := map[int]bool{}
	for _, r := range reports {
		if r.trace > 0 && placed[r.trace] || r.lastResort && problems != nil || len(problems) == maxProblems {
			continue
		}
		_, file, inside := ws.RootOf(r.resolve(dir, byName))
		name := ws.Name(file)
		if !inside || strings.Contains(name, "node_modules/") || strings.Contains(name, "site-packages/") {
			continue
		}
		text, err := ws.Read(file)
		if err != nil || r.line < 1 {
			continue
		}
		placed[r.trace] = true
		d := ui.Diagnostic{Place: ui.Place{Path: file, Name: name, Line: r.line, Column: r.byteColumn(text)}, Level: ui.Error}
		message, warns := strings.CutPrefix(strings.TrimPrefix(r.message, "error: "), "warning: ")
		if d.Text = ui.OneLine(message, 500); warns {
			d.Level = ui.Warning
		}
		problems = append(problems, d)
	}
	return problems
}

// resolve finds a file that a tool named from some folder under dir. It returns "" where that is in doubt.
func (r report) resolve(dir string, byName func() map[string][]string) string {
	file := r.file
	if address, err := url.Parse(file); err == nil && address.Scheme == "file" {
		file = address.Path
	}
	if filepath.IsAbs(file) {
		return file
	}
	if _, err := os.Stat(filepath.Join(dir, file)); err == nil && (r.goPackage == "" || strings.ContainsAny(file, `/\`)) {
		return filepath.Join(dir, file)
	}
	best, bestScore := "", -1
	for _, candidate := range byName()[filepath.Base(file)] {
		owner, ok := strings.CutSuffix(filepath.ToSlash(candidate[len(dir):]), "/"+path.Clean(filepath.ToSlash(file)))
		if !ok || r.goPackage != "" && !strings.HasSuffix(r.goPackage, owner) && len(byName()[filepath.Base(file)]) > 1 {
			continue
		}
		score := 0
		if r.goPackage != "" {
			score = len(owner)
		}
		if score > bestScore {
			best, bestScore = candidate, score
		} else if score == bestScore {
			best = ""
		}
	}
	return best
}

// byteColumn converts the column. Go's tools count bytes, and the others characters.
func (r report) byteColumn(text string) int {
	if r.column < 2 || strings.HasSuffix(r.file, ".go") {
		return r.column
	}
	line, _, _ := strings.Cut(text[change.Offset(text, r.line, 1):], "\n")
	column := 0
	for at := range line {
		if column++; column == r.column {
			return at + 1
		}
	}
	return len(line) + 1
}
