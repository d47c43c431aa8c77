package refactoring

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"stoker/agent/app"
	"stoker/agent/symbols"
	"stoker/agent/ui"
	"stoker/commands"
)

const renameUsage = "/rename OLD NEW [--text]"

func rename() commands.Command {
	return commands.Command{
		Name: "rename", Summary: "Rename a symbol and all its uses",
		Help: "`OLD` is `Name`, `Type.Method`, `pkg.Name` or `file:line:column`. In an editor it is the symbol at the cursor if that has the name, " +
			"and `/rename NEW` is enough. An ambiguous name lists its candidates. A clash or a capture is refused with its position. " +
			"Afterwards you see where the old name still stands.",
		Params: []commands.Param{{Name: "old", Optional: true}, {Name: "new", Optional: true}},
		Flags:  []commands.Flag{{Name: "text", Help: "replace whole words in all project files, resolving no symbols"}},
		Actions: func(a *app.App, spot commands.Spot) []commands.Action {
			prose := slices.Contains([]string{"", ".md", ".txt", ".rst", ".adoc", ".org"}, filepath.Ext(spot.Path))
			if name := cursorAt(a, spot.Location).Identifier; name != "" && !prose {
				return []commands.Action{{Title: "Rename " + name + "…", Kind: "refactor.rewrite", Args: commands.Quote(name)}}
			}
			return nil
		},
		Run: runRename,
	}
}

func runRename(ctx context.Context, c *commands.Call) (err error) {
	e, at := engine(c.App), cursorAt(c.App, c.Where)
	old, newName := c.Arg("old"), c.Arg("new")
	// A lone word that names nothing yet is the new name of what is at the cursor.
	if at.Identifier != "" && newName == "" && (old == "" || old != at.Identifier && !strings.ContainsAny(old, ".:") && !e.Declares(ctx, old)) {
		old, newName = at.Identifier, old
	}
	if old == "" {
		if old, err = ask(ctx, c, ui.Question{Message: "Rename which symbol?"}, renameUsage); err != nil {
			return err
		}
	}
	target, err := e.Target(old, "")
	if old == at.Identifier {
		target = at.target()
	}
	if err != nil {
		return err
	}
	name, err := e.NameOf(target)
	if err != nil {
		return err
	}
	if newName == "" {
		question := ui.Question{Message: "Rename " + name + " to:", Default: name, Suggest: respellings(name)}
		if newName, err = ask(ctx, c, question, renameUsage); err != nil {
			return err
		}
	}
	var plan symbols.Plan
	if !c.Has("text") {
		plan, err = e.Rename(ctx, c.Front, target, newName)
	} else if target.Name != "" {
		name = old
	}
	// The whole-word rename stands in only where somebody will see its label.
	switch inexact := errors.Is(err, symbols.ErrNotExact); {
	case c.Has("text"), inexact && c.Front.Attended() && !c.Yes && (target.Name == "" || old == name):
		plan, err = e.RenameText(ctx, name, newName, "")
	case inexact:
		err = fmt.Errorf("%w. To replace whole words in all files: /rename --text %s %s", err, commands.Quote(name), commands.Quote(newName))
	}
	if err != nil {
		return err
	}
	return apply(ctx, c, plan)
}

// respellings returns a name in the other usual cases, for a client that can only offer choices.
func respellings(name string) []string {
	first, size := utf8.DecodeRuneInString(name)
	all := []string{string(unicode.ToUpper(first)) + name[size:], string(unicode.ToLower(first)) + name[size:], snakeCase(name)}
	return slices.DeleteFunc(slices.Compact(all), func(other string) bool { return other == name })
}

func snakeCase(name string) string {
	var out strings.Builder
	last := '_'
	for _, c := range name {
		if unicode.IsUpper(c) && (unicode.IsLower(last) || unicode.IsDigit(last)) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(c))
		last = c
	}
	return out.String()
}
