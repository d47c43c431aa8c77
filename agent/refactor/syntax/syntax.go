// Package syntax refactors Rust, Python, TypeScript, JavaScript, Java, C and C++ on tree-sitter's trees.
//
// Each language has a dialect, which declares names in scopes, follows imports
// and works out the types that are written down or evident. The refactorings
// are shared. What a dialect cannot decide becomes a doubt for the user.
package syntax

import (
	"embed"
	"slices"
	"strings"

	"stoker/agent/refactor"
	"stoker/agent/refactor/grammar"
)

// standard lists, per language, the member names of its standard library.
//
//go:embed standard/*.txt
var standard embed.FS

type language struct {
	title    string
	grammars []grammar.Grammar
	dialect  func(*project) dialect
	keywords string
	library  string // its list in standard
	// oneSymbolPerName is set where all declarations of a name in a scope are one thing.
	oneSymbolPerName bool
	separator        string // between a type and a static member
}

// Languages lists the languages that this build can parse.
func Languages() []refactor.Language {
	if !canParse {
		return nil
	}
	return []refactor.Language{
		&language{
			title: "Rust", grammars: []grammar.Grammar{grammar.Rust}, library: "rust", separator: "::",
			dialect: func(p *project) dialect { return &rust{project: p} },
			keywords: `_ Self abstract as async await become box break const continue crate do dyn else enum extern false final fn for if impl in
				let loop macro match mod move mut override priv pub ref return self static struct super trait true try type typeof unsafe unsized
				use virtual where while yield`,
		},
		&language{
			title: "Python", grammars: []grammar.Grammar{grammar.Python}, library: "python", separator: ".", oneSymbolPerName: true,
			dialect: func(p *project) dialect { return &python{project: p} },
			keywords: `False None True and as assert async await break class continue def del elif else except finally for from global if import
				in is lambda nonlocal not or pass raise return try while with yield`,
		},
		&language{
			title: "TypeScript", grammars: []grammar.Grammar{grammar.TypeScript, grammar.TSX}, library: "typescript", separator: ".", oneSymbolPerName: true,
			dialect: func(p *project) dialect { return &typescript{project: p} },
			keywords: `arguments await break case catch class const continue debugger default delete do else enum eval export extends false finally
				for function if implements import in instanceof interface let new null package private protected public return static super switch
				this throw true try typeof undefined var void while with yield`,
		},
		&language{
			title: "Java", grammars: []grammar.Grammar{grammar.Java}, library: "java", separator: ".",
			dialect: func(p *project) dialect { return &java{p} },
			keywords: `_ abstract assert boolean break byte case catch char class const continue default do double else enum extends false final
				finally float for goto if implements import instanceof int interface long native new null package private protected public return
				short static strictfp super switch synchronized this throw throws transient true try void volatile while`,
		},
		&language{
			title: "C and C++", grammars: []grammar.Grammar{grammar.C, grammar.CPP}, library: "cpp", separator: "::",
			dialect: func(p *project) dialect { return &cpp{p} },
			keywords: `alignas alignof and asm auto bool break case catch char class const const_cast constexpr continue decltype default delete do
				double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace new noexcept
				not nullptr operator or private protected public register reinterpret_cast restrict return short signed sizeof static static_assert
				static_cast struct switch template this throw true try typedef typeid typename union unsigned using virtual void volatile while xor`,
		},
	}
}

// Handles implements [refactor.Language].
func (l *language) Handles(path string) bool {
	return slices.Contains(l.grammars, grammar.ForFile(path))
}

func (l *language) uses(g grammar.Grammar) bool { return l.grammars[0] == g }

// isStandard reports whether some type of the standard library has a member with this name.
// Of Python's modules, only those count that the project mentions.
func (p *project) isStandard(name string) bool {
	if !p.uses(grammar.Python) {
		return inList(p.library, name)
	}
	text, _ := standard.ReadFile("standard/python.txt")
	for line := range strings.Lines(string(text)) {
		module, members, _ := strings.Cut(line, ":")
		if hasWord(members, name) && (oneOf(module, "builtins io") || slices.ContainsFunc(p.paths, func(path string) bool { return hasWord(p.read(path), module) })) {
			return true
		}
	}
	return false
}

// standardType returns the members of a base type from the standard library, if they are on record.
func (l *language) standardType(base value) (members string, ok bool) {
	if base.state != outside || base.vendor {
		return "", false
	}
	if l.uses(grammar.TypeScript) {
		return "name message stack cause", strings.HasSuffix(base.name, "Error")
	}
	text, _ := standard.ReadFile("standard/" + l.library + "-classes.txt")
	_, rest, ok := strings.Cut(string(text), "\n"+base.name+":")
	members, _, _ = strings.Cut(rest, "\n")
	return members, ok
}

func inList(list, name string) bool {
	text, _ := standard.ReadFile("standard/" + list + ".txt")
	return !strings.ContainsAny(name, " \n") && hasWord(string(text), name)
}
