package konfig

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"stoker/agent/change"
	"stoker/agent/store"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// A newFile is a file that an import adds to the settings folder, or replaces.
type newFile struct {
	name, path string
	text       string
	program    bool
	found
}

// found is what is at a path.
type found struct {
	exists bool
	before string
	mode   fs.FileMode
}

func look(path string) (found, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return found{mode: store.Shared}, nil
	} else if err != nil {
		return found{}, err
	} else if !info.Mode().IsRegular() {
		return found{}, fmt.Errorf("%s is not a plain file; move it away", path)
	}
	data, err := os.ReadFile(path)
	return found{true, string(data), info.Mode().Perm()}, err
}

func planFiles(folder string, doc document) (files []newFile, err error) {
	for _, name := range slices.Sorted(maps.Keys(doc.Files)) {
		f := newFile{name: name, path: filepath.Join(folder, name), text: string(doc.Files[name]), program: slices.Contains(doc.Programs, name)}
		if f.found, err = look(f.path); err != nil {
			return nil, err
		}
		if f.exists && f.before == f.text {
			continue
		}
		if real := workspace.Resolve(f.path); real != filepath.Join(workspace.Resolve(folder), name) {
			return nil, fmt.Errorf("%s leads through a link to %s, and an import writes through none; remove the link, or that entry", name, real)
		}
		files = append(files, f)
	}
	return files, nil
}

func (f newFile) String() string {
	what := "a new file"
	if f.exists {
		what = "replaces your file"
	}
	if f.program {
		what += ", executable"
	}
	return fmt.Sprintf("%s  # %s, %s", f.name, what, ui.Count(len(f.text), "byte"))
}

// diff returns the change, unless it is not one of text.
func (f newFile) diff() []ui.FileDiff {
	switch {
	case workspace.Binary(f.text) || workspace.Binary(f.before) || !utf8.ValidString(f.text+f.before):
		return nil
	case f.exists:
		return []ui.FileDiff{ui.NewFileDiff(f.name, change.Replace(f.path, f.before, f.text))}
	}
	return []ui.FileDiff{ui.NewFileDiff(f.name, change.Creation(f.path, f.text))}
}

// writeFiles writes the files and calls then. If anything fails, it puts back what was there.
func writeFiles(files []newFile, then func() error) error {
	if len(files) == 0 {
		return then()
	}
	f := files[0]
	if now, err := look(f.path); err != nil {
		return err
	} else if now != f.found {
		return fmt.Errorf("%s has changed since it was shown", f.path)
	}
	mode := f.mode
	if f.program {
		mode |= mode & 0o444 >> 2
	}
	if err := store.Write(f.path, []byte(f.text), mode); err != nil {
		return err
	}
	err := writeFiles(files[1:], then)
	if err != nil && f.exists {
		return errors.Join(err, store.Write(f.path, []byte(f.before), f.mode))
	} else if err != nil {
		return errors.Join(err, os.Remove(f.path))
	}
	return nil
}
