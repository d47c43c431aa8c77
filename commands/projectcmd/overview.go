package projectcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"stoker/agent/app"
	"stoker/agent/change"
	"stoker/agent/project"
	"stoker/agent/search"
	"stoker/agent/ui"
	"stoker/agent/workspace"
	"stoker/commands"
)

// maxRows bounds the lines of /tree and /index.
const maxRows = 2000

func overviewCommands() []commands.Command {
	return []commands.Command{
		{
			Name: "tree", Summary: "Show the project's folders and files", Run: showTree,
			Help: "DEPTH is how many levels of folders are opened; the default is 3.", Params: []commands.Param{{Name: "depth", Optional: true}},
		},
		{
			Name: "index", Summary: "List the text files with their size and first line", Run: index,
			Params: []commands.Param{{Name: "folder", Optional: true, Complete: CompletePath}},
		},
		{Name: "init", Summary: "Write a first AGENTS.md from what the project holds", Run: initialise},
	}
}

type folder struct {
	folders map[string]*folder
	files   []string
	total   int // files, at any depth
}

func readFolders(ctx context.Context, t search.Tree) (*folder, error) {
	paths, err := t.Files(ctx)
	top := &folder{folders: map[string]*folder{}}
	for _, path := range paths {
		names, at := strings.Split(t.Name(path), "/"), top
		for _, name := range names[:len(names)-1] {
			if at.folders[name] == nil {
				at.folders[name] = &folder{folders: map[string]*folder{}}
			}
			at.total, at = at.total+1, at.folders[name]
		}
		at.total, at.files = at.total+1, append(at.files, names[len(names)-1])
	}
	return top, err
}

func (f *folder) draw(lines []string, indent string, depth int) []string {
	if depth == 0 && len(f.folders) > 0 {
		lines = append(lines, fmt.Sprintf("%s… %s in %s", indent, ui.Count(f.total-len(f.files), "file"), ui.Count(len(f.folders), "folder")))
	} else {
		for _, name := range slices.Sorted(maps.Keys(f.folders)) {
			lines = f.folders[name].draw(append(lines, indent+name+"/"), indent+"  ", depth-1)
		}
	}
	for _, name := range f.files {
		lines = append(lines, indent+name)
	}
	return lines
}

func showTree(ctx context.Context, c *commands.Call) error {
	depth, err := strconv.Atoi(cmp.Or(c.Arg("depth"), "3"))
	if err != nil || depth < 0 {
		return app.Misuse("%q is not a depth. Usage: /tree [DEPTH], such as /tree 2", c.Arg("depth"))
	}
	roots := c.Workspace.Roots()
	for _, root := range roots {
		top, err := readFolders(ctx, tree(c, root))
		if err != nil {
			return err
		}
		lines := top.draw(nil, "", depth)
		if len(roots) > 1 {
			lines = top.draw([]string{root}, "  ", depth)
		}
		if len(lines) > maxRows {
			lines = append(lines[:maxRows], fmt.Sprintf("… and %d more lines; give a lower depth", len(lines)-maxRows))
		}
		c.Print("%s", cmp.Or(strings.Join(lines, "\n"), "There are no files."))
	}
	return nil
}

func index(ctx context.Context, c *commands.Call) error {
	w, table := c.Workspace, ui.Table{Columns: []string{"path", "lines", "summary"}}
	roots, files, lines, unread := w.Roots(), 0, 0, 0
	if c.Has("folder") {
		roots = []string{w.Abs(c.Arg("folder"))}
	}
	for _, root := range roots {
		paths, err := tree(c, root).Files(ctx)
		if err != nil {
			return err
		}
		for i, path := range paths {
			if files == maxRows {
				unread += len(paths) - i
				break
			}
			text, err := w.Read(path)
			if ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil || workspace.Binary(text) {
				continue
			}
			files, lines = files+1, lines+change.Lines(text)
			summary := "(may hold secrets)"
			if !c.Policy.Secret(path) {
				first, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(text, change.BOM)), "\n")
				summary = strings.Join(strings.Fields(ui.OneLine(first, 80)), " ")
			}
			table.Rows = append(table.Rows, []string{w.Name(path), strconv.Itoa(change.Lines(text)), summary})
		}
	}
	c.Front.Emit(table)
	c.Print("%s, %s", ui.Count(files, "file"), ui.Count(lines, "line"))
	if unread > 0 {
		c.Print("Not shown or counted: %s more. /index FOLDER lists a part.", ui.Count(unread, "file"))
	}
	return nil
}

func initialise(ctx context.Context, c *commands.Call) error {
	w, root := c.Workspace, c.Root()
	path := filepath.Join(root, "AGENTS.md")
	if _, err := w.Read(path); !errors.Is(err, fs.ErrNotExist) {
		return errors.New("AGENTS.md already exists, and was left as it is")
	}
	top, err := readFolders(ctx, tree(c, root))
	if err != nil {
		return err
	}
	p := c.Project(root)
	readme, _ := w.Read(filepath.Join(root, "README.md")) // without one, the folder gives the name
	first, _, _ := strings.Cut(change.Plain(readme), "\n")
	title, titled := strings.CutPrefix(first, "# ")
	if !titled {
		title = filepath.Base(root)
	}
	text := guide(cmp.Or(p.Name, title), p, top, func(dir string) string { return search.Tree{Root: root}.Name(dir + "/") })
	if _, err := w.Apply(ctx, c.Front, change.Set{Title: "/init", Files: []change.File{change.Creation(path, text)}}); err != nil {
		return err
	}
	c.Refresh()
	c.Print("Created AGENTS.md (%s; detected: %s). Add your conventions to it.", ui.Count(change.Lines(text), "line"), cmp.Or(p.Label(), "nothing"))
	return nil
}

// guide writes AGENTS.md. It goes into every request, so it holds facts and no placeholders.
func guide(name string, p project.Project, top *folder, folderName func(dir string) string) string {
	const most = 20
	var checks, folders, files []string
	for _, check := range p.Checks {
		line := fmt.Sprintf("- %s: `%s`", check.Stage, check.Line)
		if in := folderName(check.Dir); in != "" {
			line += " in `" + in + "`"
		}
		checks = append(checks, line)
	}
	for _, name := range slices.Sorted(maps.Keys(top.folders)) {
		if name[0] != '.' || name == ".github" {
			folders = append(folders, fmt.Sprintf("- `%s/` (%s)", name, ui.Count(top.folders[name].total, "file")))
		}
	}
	const important = "{README*,CONTRIBUTING*,ARCHITECTURE*,go.mod,go.work,Cargo.*,package*.json,*lock*,tsconfig.json,pyproject.toml,setup.*,requirements*.txt,*akefile,Dockerfile,.gitlab-ci.yml}"
	for _, name := range top.files {
		if search.MatchGlob(important, name) {
			files = append(files, "- `"+name+"`")
		}
	}
	text := "# " + name + "\n"
	if p.Kinds != nil {
		text += "\nBuilt with " + p.Label() + ".\n"
	}
	for i, lines := range [][]string{checks, folders, files} {
		if lines != nil {
			text += "\n## " + []string{"Commands", "Folders", "Key files"}[i] + "\n\n" + strings.Join(lines[:min(len(lines), most)], "\n") + "\n"
		}
	}
	return text
}
