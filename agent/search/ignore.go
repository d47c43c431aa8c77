package search

import (
	"os"
	"strings"

	"stoker/agent/change"
)

// rules are the patterns of one ignore file, in front of those that they override.
type rules struct {
	outer    *rules
	base     string // the folder that the patterns are relative to, with a final slash
	patterns []pattern
	fold     bool // git's core.ignoreCase
}

type pattern struct {
	segments    []string
	anchored    bool // matches the path from base, not the name
	negated     bool
	foldersOnly bool
}

// withFile adds the patterns of a file, if it can be read.
func (r *rules) withFile(base, file string) *rules {
	text, _ := os.ReadFile(file) // like git, go on without it
	return r.with(base, string(text))
}

func (r *rules) with(base, text string) *rules {
	inner := &rules{outer: r, base: base, fold: r.fold}
	if r.fold {
		text = strings.ToLower(text)
	}
	for line := range strings.SplitSeq(change.Plain(text), "\n") {
		if p, ok := parsePattern(line); ok {
			inner.patterns = append(inner.patterns, p)
		}
	}
	if inner.patterns == nil {
		return r
	}
	return inner
}

func parsePattern(line string) (p pattern, ok bool) {
	trimmed := strings.TrimRight(line, " ")
	if escapes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); escapes%2 == 1 && trimmed != line {
		trimmed += " "
	}
	if strings.HasPrefix(trimmed, "#") {
		return p, false
	}
	trimmed, p.negated = strings.CutPrefix(trimmed, "!")
	trimmed, p.foldersOnly = strings.CutSuffix(trimmed, "/")
	p.anchored = strings.Contains(trimmed, "/")
	p.segments = strings.Split(strings.TrimPrefix(trimmed, "/"), "/")
	return p, trimmed != ""
}

// ignores reports whether the last pattern that matches a slash-separated path excludes it.
func (r *rules) ignores(path string, folder bool) bool {
	for ; r != nil; r = r.outer {
		if r.patterns == nil {
			continue
		}
		relative := path[len(r.base):]
		if r.fold {
			relative = strings.ToLower(relative)
		}
		name := relative[strings.LastIndexByte(relative, '/')+1:]
		for i := len(r.patterns) - 1; i >= 0; i-- {
			p := &r.patterns[i]
			if p.foldersOnly && !folder {
				continue
			}
			if p.anchored && matchPath(p.segments, relative) || !p.anchored && matchName(p.segments[0], name) {
				return !p.negated
			}
		}
	}
	return false
}

// matchPath matches a path segment by segment. Only the latest ** is ever retried, which bounds the time.
func matchPath(segments []string, path string) bool {
	var retry []string
	var retryPath string
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case len(segments) > 0 && len(segments[0]) > 1 && strings.Trim(segments[0], "*") == "":
			if segments = segments[1:]; len(segments) == 0 {
				return true
			}
			retry, retryPath = segments, rest
		case len(segments) > 0 && matchName(segments[0], name):
			segments, path = segments[1:], rest
		case retry != nil:
			segments, path = retry, retryPath
			_, retryPath, _ = strings.Cut(path, "/")
		default:
			return false
		}
	}
	return len(segments) == 0
}

// matchName follows git, which unlike path.Match compares bytes and knows [!a] and [[:digit:]].
func matchName(glob, name string) bool {
	var retry, retryName string
	for name != "" {
		if rest, star := strings.CutPrefix(glob, "*"); star {
			if rest == "" {
				return true
			}
			glob, retry, retryName = rest, rest, name
		} else if rest, ok := matchByte(glob, name[0]); ok {
			glob, name = rest, name[1:]
		} else if retry != "" {
			retryName = retryName[1:]
			glob, name = retry, retryName
		} else {
			return false
		}
	}
	return strings.Trim(glob, "*") == ""
}

// matchByte matches the first element of glob and returns the rest.
func matchByte(glob string, b byte) (rest string, ok bool) {
	switch {
	case glob == "" || glob == `\`:
		return "", false
	case glob[0] == '?':
		return glob[1:], true
	case glob[0] == '[':
		return matchSet(glob[1:], b)
	}
	first, rest := unescape(glob)
	return rest, first == b
}

func unescape(glob string) (first byte, rest string) {
	if glob[0] == '\\' && len(glob) > 1 {
		return glob[1], glob[2:]
	}
	return glob[0], glob[1:]
}

func matchSet(set string, b byte) (rest string, ok bool) {
	negated := set != "" && (set[0] == '!' || set[0] == '^')
	if negated {
		set = set[1:]
	}
	for first := true; set != ""; first = false {
		if set[0] == ']' && !first {
			return set[1:], ok != negated
		}
		if class, after, closed := strings.Cut(set, ":]"); closed && strings.HasPrefix(class, "[:") {
			_, in := matchSet(namedSet(class[2:])+"]", b)
			ok, set = ok || in, after
			continue
		}
		var low byte
		low, set = unescape(set)
		high := low
		if len(set) > 1 && set[0] == '-' && set[1] != ']' {
			high, set = unescape(set[1:])
		}
		ok = ok || b == low || low <= b && b <= high
	}
	return "", false
}

func namedSet(name string) string {
	const sets = "|alnum0-9A-Za-z|alphaA-Za-z|blank \t|cntrl\x00-\x1f\x7f|digit0-9|graph\\!-~|lowera-z|print -~" +
		"|punct\\!-/:-@[-`{-~|space \t-\r|upperA-Z|xdigit0-9A-Fa-f|"
	_, after, _ := strings.Cut(sets, "|"+name)
	set, _, _ := strings.Cut(after, "|")
	return set
}
