package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// In a pattern, and in the words that it is matched against, these stand for * and for the gap between words.
const (
	wild = "\x02"
	gap  = "\x03"
)

// A pattern is one of the user's rules. An unquoted * matches any text, and a last word * also none.
type pattern struct {
	rule  string
	words []string
}

func parsePattern(rule string) pattern {
	p := pattern{rule: rule}
	var word strings.Builder
	begun, quoted := false, rune(0)
	for _, r := range rule + " " {
		switch {
		case quoted != 0 && r == quoted:
			quoted = 0
		case quoted != 0:
			word.WriteRune(r)
		case unicode.IsSpace(r):
			if begun {
				p.words = append(p.words, word.String())
			}
			word.Reset()
			begun = false
		case r == '\'' || r == '"':
			quoted, begun = r, true
		default:
			word.WriteString(strings.ReplaceAll(string(r), "*", wild))
			begun = true
		}
	}
	if begun { // a quote was left open
		p.words = append(p.words, strings.TrimSpace(word.String()))
	}
	return p
}

// quote spells a word so that a pattern matches just that word.
func quote(word string) string {
	if word != "" && !strings.ContainsFunc(word, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`*'"`, r) }) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}

func (p pattern) matches(words []string) bool {
	text, whole := strings.Join(words, gap), strings.Join(p.words, gap)
	short, open := strings.CutSuffix(whole, gap+wild)
	return len(p.words) > 0 && (fits(whole, text) || open && fits(short, text))
}

func fits(pattern, text string) bool {
	parts := strings.Split(pattern, wild)
	text, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}

// forbids is matches for a deny rule, which also takes further arguments, and its flags in any place.
func (p pattern) forbids(words []string) bool {
	if len(p.words) == 0 {
		return false
	}
	var fixed []string
	for i, want := range p.words {
		if i == 0 || !strings.HasPrefix(want, "-") {
			fixed = append(fixed, want)
		} else if !slices.ContainsFunc(words[1:], func(word string) bool { return hasFlag(word, want) }) {
			return false
		}
	}
	operands := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.HasPrefix(word, "-") })
	return pattern{words: append(slices.Clip(p.words), wild)}.matches(words) || p.matches(words) ||
		pattern{words: append(fixed, wild)}.matches(operands) || pattern{words: fixed}.matches(operands)
}

// hasFlag reports whether a word is a flag, or a cluster with all of its letters.
func hasFlag(word, flag string) bool {
	cluster := func(text string) bool { return len(text) > 1 && text[0] == '-' && text[1] != '-' }
	name, _, _ := strings.Cut(word, "=")
	return fits(flag, word) || fits(flag, name) ||
		cluster(word) && cluster(flag) && !strings.ContainsFunc(flag, func(r rune) bool { return !strings.ContainsRune(word, r) })
}

// mayForbid reports whether the first word with a hole stands where the rule could still match.
func (p pattern) mayForbid(words []string) bool {
	for i, word := range words {
		if before, _, unknown := strings.Cut(word, hole); unknown {
			return i == 0 || i < len(p.words) && strings.HasPrefix(p.words[i], before)
		}
		if i >= len(p.words) || !fits(p.words[i], word) {
			return false
		}
	}
	return false
}

// spellings returns a command as written, by its program's bare name, and without the options before a subcommand.
func spellings(words []string) [][]string {
	const maxOptions = 12
	name := path.Base(words[0])
	forms := [][]string{slices.Concat([]string{name}, words[1:])}
	if name != words[0] && !hasHole(words[0]) {
		forms = append(forms, words)
	}
	for i := 1; i < min(len(words)-1, maxOptions) && (strings.HasPrefix(words[i], "-") || strings.HasPrefix(words[i-1], "-")); i++ {
		forms = append(forms, slices.Concat([]string{name}, words[i+1:]))
	}
	return forms
}

func (w *walker) checkDenied(words []string) {
	if len(words) == 0 || len(w.deny) == 0 {
		return
	}
	for _, form := range spellings(words) {
		for _, p := range w.deny {
			if p.forbids(form) {
				w.verdict.Denied = p.rule
			} else if p.mayForbid(form) {
				w.note(Concern{Kind: Evades, Why: brief(strings.Join(words, " ")) + " may turn out to match your deny rule " + brief(p.rule)})
			}
		}
	}
}

// checkDeniedAnywhere is for words among which a command starts, though it is not known where.
func (w *walker) checkDeniedAnywhere(words []string) {
	const furthest = 32
	for i, word := range words[:min(len(words), furthest)] {
		if !hasHole(word) {
			w.checkDenied(words[i:])
		}
	}
}

// needsRule notes a concern that an allow rule for these words covers.
func (w *walker) needsRule(kind Kind, words []string, why string) {
	c := Concern{Kind: kind, Why: brief(strings.Join(words, " ")) + " " + why, Rule: narrowRule(words)}
	c.Allowed = slices.ContainsFunc(w.allow, func(p pattern) bool { return p.matches(words) && (words[0] == ">") == (p.words[0] == ">") })
	if kind == Leaves {
		c.Rule = exactRule(words)
	}
	if c.Rule == "" && !c.Allowed {
		c.Kind = Unclear
	}
	w.note(c)
}

func exactRule(words []string) string {
	const longest = 300
	spelled := make([]string, len(words))
	for i, word := range words {
		spelled[i] = quote(word)
	}
	if rule := strings.Join(spelled, " "); len(rule) <= longest && !strings.ContainsFunc(rule, unicode.IsControl) {
		return rule
	}
	return ""
}

// narrowRule leaves the arguments open only for the commands of an edit-and-test cycle. All others get a rule for their exact words.
func narrowRule(words []string) string {
	first := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	if first >= 0 {
		if n := routine(words[first:]); n > 0 {
			if rule := exactRule(words[:first+n]); rule != "" {
				return rule + " *"
			}
		}
	}
	return exactRule(words)
}

// routine returns how many words name a command that builds, tests, checks or formats the project, or 0.
func routine(words []string) int {
	if len(words) == 0 {
		return 0
	}
	second := ""
	if len(words) > 1 {
		second = words[1]
	}
	among := func(names string) bool { return slices.Contains(strings.Fields(names), second) }
	after := func(n int) int {
		if inner := routine(words[n:]); inner > 0 {
			return n + inner
		}
		return 0
	}
	named := second != "" && !strings.HasPrefix(second, "-") && !strings.Contains(second, "=")
	switch name := path.Base(words[0]); name {
	case "pytest", "unittest", "mypy", "pyright", "ruff", "black", "flake8", "pylint", "tox", "tsc", "eslint", "prettier", "jest", "vitest", "mocha",
		"gofmt", "goimports", "golangci-lint", "staticcheck", "rustfmt", "ctest", "rspec", "rubocop", "phpunit", "shellcheck", "clang-format":
		return 1
	case "go", "cargo", "dotnet", "swift", "zig", "mix", "deno", "mvn", "mvnw", "gradle", "gradlew":
		if among("test build vet fmt check clippy bench list doc lint compile nextest") {
			return 2
		}
	case "git":
		if among("add commit") {
			return 2
		}
	case "npm", "pnpm", "yarn", "bun":
		if among("test build lint") {
			return 2
		} else if second == "run" && len(words) > 2 && !strings.HasPrefix(words[2], "-") {
			return 3
		}
	case "make", "just", "node":
		if named || second == "--test" {
			return 2
		}
	case "python", "python3":
		if second == "-m" {
			return after(2)
		} else if named {
			return 2
		}
	case "npx":
		return after(1)
	case "uv", "poetry", "bundle":
		if among("run exec") {
			return after(2)
		}
	}
	return 0
}
