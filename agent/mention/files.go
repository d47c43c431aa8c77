package mention

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"stoker/agent"
	"stoker/agent/change"
	"stoker/agent/llm"
	"stoker/agent/permission"
	"stoker/agent/proc"
	"stoker/agent/search"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// ErrLeftOut says that something exists, but was not attached.
var ErrLeftOut = errors.New("left out")

// Files attaches files to one prompt, which may fill half of the model's window.
type Files struct {
	Added []string // a line about each

	turn   *agent.Turn
	prompt *agent.Prompt
	room   int // bytes
	// inProse says that a name may be no path at all, like the import alias @/*, and must not set off a walk of the whole disk.
	inProse bool
}

// NewFiles starts attaching to a prompt.
func NewFiles(ctx context.Context, t *agent.Turn, p *agent.Prompt) *Files {
	const bytesPerToken = 4
	window := 128 << 10
	if model, err := t.Agent.Model(ctx); err == nil && model.Model().Window > 0 {
		window = model.Model().Window
	}
	return &Files{turn: t, prompt: p, room: window / 2 * bytesPerToken}
}

// Add attaches a file, PATH:A-B, a folder's list of files, or each file of a glob.
// For a name that is none of those, the error is fs.ErrNotExist.
func (f *Files) Add(ctx context.Context, name string) error {
	w := f.turn.Agent.Workspace
	err := f.addFile(ctx, w.Abs(name), 0, 0)
	switch {
	case errors.Is(err, workspace.ErrFolder):
		return f.addFolder(ctx, w.Abs(name))
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.ENAMETOOLONG):
		return err
	}
	if m := regexp.MustCompile(`^(.+)(?::|#L)(\d{1,9})(-L?(\d{0,9}))?$`).FindStringSubmatch(name); m != nil {
		first, _ := strconv.Atoi(m[2]) // the pattern admits only numbers, and an open end is 0
		last, _ := strconv.Atoi(m[4])
		if m[3] == "" {
			last = first
		}
		return f.addFile(ctx, w.Abs(m[1]), max(first, 1), last)
	}
	if strings.Contains(name, "*") && (!f.inProse || strings.ContainsAny(name, "./")) || !f.inProse && strings.ContainsAny(name, "?[{") {
		return f.addGlob(ctx, name)
	}
	return fs.ErrNotExist
}

// addFile attaches the lines from first to last, where 0 is the file's start or end.
func (f *Files) addFile(ctx context.Context, path string, first, last int) error {
	a := f.turn.Agent
	name := a.Workspace.Name(path)
	raw, err := a.Workspace.Read(path)
	if err != nil {
		return err
	}
	// Naming a file is consent to send it, unless it is secret, or a link that leads out of the project.
	if _, _, inside := a.Workspace.RootOf(path); a.Policy.Secret(path) || !inside && !filepath.IsAbs(name) {
		grant, err := a.Policy.Check(ctx, f.turn.Front, permission.Request{Reads: []string{path}})
		if err != nil {
			return errors.Join(ctx.Err(), fmt.Errorf("%s was %w: it may hold secrets, and sending it needs your consent", name, ErrLeftOut))
		}
		f.prompt.Secret = f.prompt.Secret || grant.Secret
	}
	if workspace.Binary(raw) {
		image, err := llm.NewImage(raw)
		if err != nil {
			return fmt.Errorf("%s was %w: %w", name, ErrLeftOut, err)
		}
		f.prompt.Images = append(f.prompt.Images, image)
		f.attach(name, "(the image is attached)", "image")
		return nil
	}
	return f.addLines(path, raw, first, last)
}

func (f *Files) addLines(path, raw string, first, last int) error {
	name, text := f.turn.Agent.Workspace.Name(path), change.Plain(raw)
	total := change.Lines(text)
	if first > total || last != 0 && last < first {
		return fmt.Errorf("%s has %s; give a range within them, such as %s:1-%d", name, ui.Count(total, "line"), name, total)
	}
	if first = max(first, 1); last == 0 || last > total {
		last = total
	}
	text = text[change.Offset(text, first, 1):change.Offset(text, last+1, 1)]
	note := ""
	if len(text) > f.room {
		if text = text[:strings.LastIndexByte(text[:f.room], '\n')+1]; text == "" {
			return fmt.Errorf("%s was %w: it does not fit in the model's window", name, ErrLeftOut)
		}
		last, note = first+change.Lines(text)-1, fmt.Sprintf("[the file has %d lines; read on if you need more]", total)
		ui.Notify(f.turn.Front, ui.Warning, "Only lines %d-%d of %s fit in the model's window.", first, last, name)
	}
	if first > 1 || last < total {
		name += fmt.Sprintf(":%d-%d", first, last)
	}
	f.attach(name, text+note, ui.Count(last-first+1, "line"))
	f.prompt.Seen = append(f.prompt.Seen, f.turn.Agent.Sight(path, raw, first-1, last))
	return nil
}

func (f *Files) attach(name, text, about string) {
	f.prompt.Attach(name, strings.ToValidUTF8(strings.TrimSuffix(text, "\n"), "\uFFFD"))
	f.room, f.Added = max(f.room-len(text), 0), append(f.Added, name+" ("+about+")")
}

func (f *Files) list(ctx context.Context, tree search.Tree) ([]string, error) {
	w := f.turn.Agent.Workspace
	if _, _, inside := w.RootOf(tree.Root); f.inProse && !inside {
		return nil, fs.ErrNotExist
	}
	tree.Unsaved, tree.Runner = w.Unsaved(), w.Procs
	return tree.Files(ctx)
}

func (f *Files) addFolder(ctx context.Context, folder string) error {
	w := f.turn.Agent.Workspace
	paths, err := f.list(ctx, search.Tree{Root: folder})
	if err != nil {
		return err
	}
	for i, path := range paths {
		paths[i] = w.Name(path)
	}
	f.attach(w.Name(folder)+"/", proc.Shorten(strings.Join(paths, "\n"), min(f.room, 16<<10)), "the names of "+ui.Count(len(paths), "file"))
	return nil
}

// addGlob attaches all of a glob's text files or none. It passes over what would need consent.
func (f *Files) addGlob(ctx context.Context, glob string) error {
	a := f.turn.Agent
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(glob))
	tree := search.Tree{Root: a.Workspace.Abs(base + "/")}
	if !strings.Contains(pattern, "**") {
		tree.Depth = 1 + strings.Count(pattern, "/")
	}
	paths, err := f.list(ctx, tree)
	if err != nil {
		return err
	}
	var chosen, texts, skipped []string
	size := 0
	for _, path := range paths {
		if ok, _ := doublestar.Match(pattern, tree.Name(path)); !ok { // a bad pattern matches nothing
			continue
		}
		text, err := a.Workspace.Read(path)
		if _, inside := workspace.Within(workspace.Resolve(tree.Root), workspace.Resolve(path)); err != nil || !inside || a.Policy.Secret(path) || workspace.Binary(text) {
			skipped = append(skipped, a.Workspace.Name(path))
			continue
		}
		if size += len(text); size > f.room {
			return fmt.Errorf("%s matches more than the %d KiB that fit in half of the model's window; narrow it", glob, f.room>>10)
		}
		chosen, texts = append(chosen, path), append(texts, text)
	}
	if skipped != nil && chosen == nil {
		return fmt.Errorf("%s was %w: what it matches is secret, binary or linked from outside", glob, ErrLeftOut)
	} else if skipped != nil {
		ui.Notify(f.turn.Front, ui.Info, "Left out as secret, binary or linked from outside: %s", ui.OneLine(strings.Join(skipped, ", "), 300))
	}
	if chosen == nil {
		return fs.ErrNotExist
	}
	for i, path := range chosen {
		if err := f.addLines(path, texts[i], 0, 0); err != nil {
			return err
		}
	}
	return nil
}
