// Package refactor holds what every refactoring shares. A refactoring reads a
// Source and returns a Result; it never writes, asks or calls a model.
package refactor

import (
	"context"
	"fmt"
	"strings"

	"stoker/agent/change"
	"stoker/agent/proc"
	"stoker/agent/ui"
)

// A Source is a project as the user sees it, unsaved buffers included. Paths
// are absolute. Its functions are safe for use by several goroutines.
type Source struct {
	Root string
	// Read returns a file's raw text. For a missing file the error is fs.ErrNotExist.
	Read func(path string) (string, error)
	// Files lists the project's files that are not ignored, in order.
	Files func(ctx context.Context) ([]string, error)
	// Unsaved lists the files for which Read differs from the disk.
	Unsaved []string
	// Procs starts the language's own tools.
	Procs *proc.Runner
}

// A Target says which symbol is meant: the one at a position, or one by name.
type Target struct {
	// Name is "Name", "Type.Method", "Type::method" or "pkg.Name". It is empty when a position is given.
	Name string
	// Path is the file of the position. With a Name it is optional: the file or folder that declares it.
	Path   string
	Offset int
}

// A Result is a refactoring that is ready for its preview.
type Result struct {
	Set change.Set
	// Doubtful holds the places that may or may not be the symbol. Their edits are not in Set.
	Doubtful []Doubt
	// Notes say what was not covered and what is left to do.
	Notes []string
	// Local says that no other file can refer to a renamed symbol, not even from a string.
	Local bool
}

// A Doubt is an edit that only the user can decide on.
type Doubt struct {
	Place  ui.Place
	Before string // the text of the file
	Edit   change.Edit
}

// Ambiguous is the error for a name that several symbols have.
type Ambiguous struct {
	Name       string
	Candidates []Candidate
}

// A Candidate is one of the symbols with a name.
type Candidate struct {
	Place  ui.Place // its Text describes the symbol: "method Parser.parse"
	Target Target   // a position that means this one
}

func (a *Ambiguous) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d symbols are called %s; name one as file:line:column:", len(a.Candidates), a.Name)
	for _, c := range a.Candidates {
		fmt.Fprintf(&text, "\n  %s:%d:%d  %s", c.Place.Name, c.Place.Line, c.Place.Column, c.Place.Text)
	}
	return text.String()
}

// A Spot says what can be refactored at a position. Empty fields do not apply.
type Spot struct {
	Identifier  string // the identifier at the position
	Declaration string // the top-level declaration whose heading holds the position
	Method      string // "Type.method", for the method whose heading holds the position
}

// A Declaration is a top-level declaration's bytes, with its comment and attributes.
type Declaration struct {
	Name       string
	Start, End int
}

// A Language refactors the files of one programming language. It refuses with
// an error that names the reason and its position, or with *Ambiguous.
type Language interface {
	// Handles reports whether a file is written in this language.
	Handles(path string) bool

	// Rename gives the target and all its uses a new name.
	Rename(ctx context.Context, src Source, target Target, newName string) (Result, error)
	// Extract moves the top-level declaration called symbol from one file to another, new or existing.
	Extract(ctx context.Context, src Source, symbol, from, to string) (Result, error)
	// Move moves a method to the type toType, which is declared in toFile if that is given.
	Move(ctx context.Context, src Source, method Target, toFile, toType string) (Result, error)

	// Definitions lists the symbols that the target may mean; none is not an error.
	Definitions(ctx context.Context, src Source, target Target) ([]Candidate, error)
	// References lists the uses of the target, with the text of their lines.
	References(ctx context.Context, src Source, target Target) ([]ui.Place, error)

	// The rest look at one text alone. At runs on every move of the cursor.
	At(path, text string, offset int) Spot
	Declarations(path, text string) []Declaration
	SyntaxErrors(path, text string) []ui.Place
}

// A Verifier is a Language that can tell whether a change would compile.
type Verifier interface {
	// Verify returns the errors that a change adds.
	Verify(ctx context.Context, src Source, set change.Set) ([]string, error)
}
