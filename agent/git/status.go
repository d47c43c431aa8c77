package git

import (
	"context"
	"strings"
)

// An Entry is a file that differs from the last commit.
type Entry struct {
	Path string // absolute
	Name string // from the Repo's Dir
	From string // the absolute path that it was renamed from
	Code string // the two letters of `git status --short`: the index, then the work tree
}

// Untracked reports whether git does not know the file yet.
func (e Entry) Untracked() bool { return e.Code == "??" }

// Staged reports whether the index holds a change to the file.
func (e Entry) Staged() bool { return e.Code[0] != ' ' && !e.Untracked() }

// Status lists the changed and untracked files under paths, or in the whole work tree.
func (r Repo) Status(ctx context.Context, paths ...string) ([]Entry, error) {
	out, err := r.Run(ctx, literally([]string{"status", "--porcelain", "-z", "--untracked-files=all"}, paths)...)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for records := strings.Split(out, "\x00"); len(records[0]) > 3; records = records[1:] {
		e := Entry{Code: records[0][:2], Path: r.path(records[0][3:])}
		e.Name = r.name(e.Path)
		if strings.ContainsAny(e.Code, "RC") {
			records = records[1:]
			e.From = r.path(records[0])
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Committed returns a file's text in the last commit, as a checkout would write it.
func (r Repo) Committed(ctx context.Context, path string) (string, error) {
	return r.Run(ctx, "cat-file", "--filters", "HEAD:"+Repo{Dir: r.Top}.name(path))
}

// Ignores reports whether git ignores a file.
func (r Repo) Ignores(ctx context.Context, path string) bool {
	_, err := r.Run(ctx, "check-ignore", "--quiet", "--", path)
	return err == nil
}
