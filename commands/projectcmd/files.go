package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stoker/agent"
	"stoker/agent/mention"
	"stoker/agent/search"
	"stoker/agent/ui"
	"stoker/commands"
)

// shown is how many matches are listed.
const shown = 50

func fileCommands() []commands.Command {
	return []commands.Command{
		{
			Name: "add", Summary: "Put files, line ranges or globs into the conversation", Needs: commands.Idle, Run: add,
			Help:   "For example `/add main.go:10-40 docs/*.md`. In a prompt, `@path` does the same; `@diff` and `@diagnostics` attach those.",
			Params: []commands.Param{{Name: "path", Many: true, Complete: CompletePath}},
		},
		{
			Name: "find", Summary: "Find files by name", Run: find,
			Help:   "Matches in the file's name come first. A pattern with `*` is a glob.",
			Params: []commands.Param{{Name: "pattern", Question: "Find which file?"}},
		},
		{
			Name: "grep", Summary: "Search the project's text, unsaved buffers too", Run: grep,
			Help:   "The pattern is a regular expression in Go's syntax; one that is not valid is searched for as it stands.",
			Params: []commands.Param{{Name: "pattern", Question: "Search for what?"}, {Name: "path", Optional: true, Complete: CompletePath}},
			Flags:  []commands.Flag{{Name: "case", Short: "s", Help: "mind upper and lower case"}},
		},
	}
}

func add(ctx context.Context, c *commands.Call) error {
	turn, prompt := c.NewTurn(c.Front), agent.Prompt{Typed: c.Line, Text: "I am adding this for what follows."}
	files := mention.NewFiles(ctx, turn, &prompt)
	for _, name := range c.Args("path") {
		if err := files.Add(ctx, name); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s matches no file that can be added, so nothing was; /find looks for one by name", name)
		} else if err != nil {
			return err
		}
	}
	if err := turn.Add(prompt); err != nil {
		return err
	}
	c.Print("Added %s", strings.Join(files.Added, "\nAdded "))
	return nil
}

func tree(c *commands.Call, root string) search.Tree {
	return search.Tree{Root: root, Unsaved: c.Workspace.Unsaved(), Runner: c.Workspace.Procs}
}

func find(ctx context.Context, c *commands.Call) error {
	var places []ui.Place
	all := 0
	for _, root := range c.Workspace.Roots() {
		names, total, err := findIn(ctx, tree(c, root), c.Arg("pattern"))
		if err != nil {
			return err
		}
		for _, name := range names {
			places = append(places, ui.Place{Path: filepath.Join(root, name)})
		}
		all += total
	}
	list(c, places, all, "file")
	return nil
}

func findIn(ctx context.Context, t search.Tree, pattern string) (names []string, total int, err error) {
	if !strings.Contains(pattern, "*") {
		all, err := t.Names(ctx, false)
		names, total = all.Rank(pattern, shown, false)
		return names, total, err
	}
	names, err = t.Files(ctx)
	for i, path := range names {
		names[i] = t.Name(path)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !search.MatchGlob(pattern, name) })
	return names, len(names), err
}

func grep(ctx context.Context, c *commands.Call) error {
	query, roots := search.Query{Pattern: c.Arg("pattern"), IgnoreCase: !c.Has("case"), Limit: shown}, c.Workspace.Roots()
	if _, err := regexp.Compile(query.Pattern); err != nil {
		query.Pattern = regexp.QuoteMeta(query.Pattern)
		ui.Notify(c.Front, ui.Info, "Searching for the text as it stands, as it is no regular expression.")
	}
	if path := c.Arg("path"); strings.Contains(path, "*") {
		query.Glob = path
	} else if path != "" {
		query.Path, roots = c.Workspace.Abs(path), roots[:1]
	}
	var places []ui.Place
	all := 0
	for _, root := range roots {
		matches, total, err := tree(c, root).Grep(ctx, query)
		if errors.Is(err, fs.ErrNotExist) && query.Path != "" {
			return fmt.Errorf("%s does not exist; put a pattern of several words in quotes", c.Arg("path"))
		} else if err != nil {
			return err
		}
		places, all = append(places, matches...), all+total
	}
	list(c, places, all, "match")
	return nil
}

func list(c *commands.Call, places []ui.Place, total int, noun string) {
	places = places[:min(len(places), shown)]
	for i, p := range places {
		places[i].Name = c.Workspace.Name(p.Path)
	}
	c.Data = map[string]any{"places": append([]ui.Place{}, places...), "total": total}
	if total > 0 {
		c.Front.Emit(ui.Places{Places: places})
	}
	if total > len(places) {
		c.Print("%s, of which %d are shown; narrow the search for the rest", ui.Count(total, noun), len(places))
	} else {
		c.Print("%s", ui.Count(total, noun))
	}
}
