package git

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"stoker/agent/change"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// A Scope says what a diff compares. The zero value is the unstaged changes: the index against the disk.
type Scope struct {
	Staged    bool     // the last commit against the index
	From      string   // this ref against the disk; HEAD also works before the first commit
	To        string   // with From: against this ref instead of the disk
	Fork      bool     // with From: from where the head, or To, forked off it
	Untracked bool     // add the files that git does not know yet
	Paths     []string // only under these
}

// A File is one file's part of a diff.
type File struct {
	ui.FileDiff
	From   string // the absolute path that it was renamed from
	Binary bool
	blobs  [2]string // before and after; zeros where the file does not exist
}

// maxSide is the size of the largest file that is shown whole.
const maxSide = 1 << 20

// Diff returns a scope's changes. It runs no diff program that the repository's settings name.
func (r Repo) Diff(ctx context.Context, s Scope) ([]File, error) {
	revisions, err := r.revisions(ctx, s)
	if err != nil {
		return nil, err
	}
	args := []string{
		"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--find-renames", "--submodule=short",
		"--src-prefix=a/", "--dst-prefix=b/",
	}
	patch, err := r.Run(ctx, literally(append(args, revisions...), s.Paths)...)
	if err != nil {
		return nil, err
	}
	files := r.Parse(patch)
	if !s.Untracked {
		return files, nil
	}
	entries, err := r.Status(ctx, s.Paths...)
	room := 16 * maxSide
	for _, e := range entries {
		if e.Untracked() {
			f := r.newFile(e, min(room, maxSide))
			files, room = append(files, f), room-len(f.Diff)
		}
	}
	return files, err
}

func (r Repo) revisions(ctx context.Context, s Scope) ([]string, error) {
	switch {
	case s.Staged:
		return []string{"--cached"}, nil
	case s.From == "":
		return nil, nil
	}
	from, err := r.Resolve(ctx, s.From)
	if err != nil && s.From == "HEAD" {
		empty, err := r.line(ctx, "hash-object", "-t", "tree", "--stdin")
		return []string{empty}, err
	}
	to := "HEAD"
	if err == nil && s.To != "" {
		to, err = r.Resolve(ctx, s.To)
	}
	if err == nil && s.Fork {
		from, err = r.line(ctx, "merge-base", from, to)
	}
	if s.To == "" {
		return []string{from}, err
	}
	return []string{from, to}, err
}

// newFile shows an untracked file as created. A link is not followed, as git would not.
func (r Repo) newFile(e Entry, limit int) File {
	name := Repo{Dir: r.Top}.name(e.Path)
	header := "diff --git a/" + name + " b/" + name + "\nnew file mode 100644\n"
	text, ok := readSide(e.Path, limit)
	if !ok {
		return File{FileDiff: ui.FileDiff{Path: e.Path, Name: e.Name, Diff: header + "Binary files /dev/null and b/" + name + " differ\n"}, Binary: true}
	}
	f := File{FileDiff: ui.NewFileDiff(name, change.Creation(e.Path, text))}
	f.Name, f.Diff = e.Name, header+f.Diff
	return f
}

func readSide(path string, limit int) (text string, ok bool) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > int64(limit) {
		return "", false
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil && !workspace.Binary(string(data))
}

// Parse splits a patch in git's format into its files.
func (r Repo) Parse(patch string) []File {
	var files []File
	start, at := 0, 0
	for line := range strings.Lines(patch) {
		// Each line of a hunk starts with a mark, so no content looks like these.
		if at > start && (strings.HasPrefix(line, "diff --") || strings.HasPrefix(line, unmerged)) {
			files, start = append(files, r.parseFile(patch[start:at])), at
		}
		at += len(line)
	}
	if at > start {
		files = append(files, r.parseFile(patch[start:]))
	}
	return files
}

const unmerged = "* Unmerged path "

func (r Repo) parseFile(patch string) File {
	f := File{FileDiff: ui.FileDiff{Diff: patch}}
	header, hunks, _ := strings.Cut(patch, "\n@@")
	var name string
	for line := range strings.SplitSeq(header, "\n") {
		var rest string
		starts := func(prefix string) (ok bool) {
			rest, ok = strings.CutPrefix(line, prefix)
			return ok
		}
		switch {
		case starts("diff --git "): // the same name twice, unless a later line says otherwise
			name = strings.TrimPrefix(unquote(rest[:len(rest)/2]), "a/")
		case starts("diff --cc "), starts(unmerged), starts("rename to "), starts("copy to "):
			name = unquote(rest)
		case starts("rename from "), starts("copy from "):
			f.From = r.path(unquote(rest))
		case starts("index "):
			blobs, _, _ := strings.Cut(rest, " ")
			f.blobs[0], f.blobs[1], _ = strings.Cut(blobs, "..")
		case starts("Binary files "):
			f.Binary = true
		}
	}
	f.Path = r.path(name)
	f.Name, f.Added, f.Removed = r.name(f.Path), strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
	return f
}

func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

// Patch joins files into one patch.
func Patch(files []File) string {
	var patch strings.Builder
	for _, f := range files {
		patch.WriteString(f.Diff)
	}
	return patch.String()
}

// Withhold returns files without the content of the secret ones, and the names of those. A file that was renamed from a secret one counts.
func Withhold(files []File, secret func(path string) bool) (safe []File, withheld []string) {
	safe = slices.Clone(files)
	for i, f := range files {
		if secret(f.Path) || f.From != "" && secret(f.From) {
			header, _, _ := strings.Cut(f.Diff, "\n")
			safe[i].Diff, safe[i].Change = header+"\n[withheld: this file may hold secrets]\n", nil
			withheld = append(withheld, f.Name)
		}
	}
	return safe, withheld
}

// Show returns files for an editor's diff view: with the whole text of both sides, where that can be had.
// With disk, the later side is the work tree's.
func (r Repo) Show(ctx context.Context, files []File, disk bool) []ui.FileDiff {
	var wanted []string
	for _, f := range files {
		if !f.Binary {
			wanted = append(wanted, f.blobs[:]...)
		}
	}
	texts := r.blobs(ctx, wanted)
	shown := make([]ui.FileDiff, len(files))
	for i, f := range files {
		shown[i] = f.FileDiff
		before, hasBefore := texts[f.blobs[0]]
		after, hasAfter := texts[f.blobs[1]]
		if disk && !hasAfter {
			after, hasAfter = readSide(f.Path, maxSide)
		}
		if hasBefore && hasAfter && !f.Binary {
			sides := change.Replace(f.Path, before, after)
			sides.Create, sides.Delete = absent(f.blobs[0]), absent(f.blobs[1])
			shown[i].Change = &sides
		}
	}
	return shown
}

func absent(blob string) bool { return blob != "" && strings.Trim(blob, "0") == "" }

// blobs returns the text of those blobs that exist and are small enough.
func (r Repo) blobs(ctx context.Context, names []string) map[string]string {
	texts := map[string]string{}
	names = slices.DeleteFunc(names, func(name string) bool {
		if absent(name) {
			texts[name] = ""
		}
		return strings.Trim(name, "0") == ""
	})
	// Without an answer the diff is still whole; only the side-by-side view is lost.
	out, _ := r.feed(ctx, strings.NewReader(strings.Join(names, "\n")), "cat-file", "--batch=%(objecttype) %(objectsize)")
	for _, name := range names {
		var header string
		header, out, _ = strings.Cut(out, "\n")
		kind, digits, _ := strings.Cut(header, " ")
		size, err := strconv.Atoi(digits)
		if err != nil || size >= len(out) {
			continue
		}
		if kind == "blob" && size <= maxSide {
			texts[name] = out[:size]
		}
		out = out[size+1:]
	}
	return texts
}
