package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxFile is the size of the largest file that is read or changed.
const MaxFile = 64 << 20

// ErrFolder says that a path is a folder where a file is needed.
var ErrFolder = errors.New("it is a folder")

// Read returns a file's raw text as the user sees it. For a missing file the error is fs.ErrNotExist.
func (w *Workspace) Read(path string) (string, error) {
	v, open := w.look(path)
	switch {
	case !open:
		return readFile(path)
	case v.stale():
		return v.now.text, nil
	}
	return v.text, nil
}

// List returns the names in a folder, in order, unsaved new files included. A folder's name ends in a slash.
func (w *Workspace) List(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name()+"/")
		} else {
			names = append(names, entry.Name())
		}
	}
	for path := range w.Unsaved() {
		if filepath.Dir(path) == folder {
			names = append(names, filepath.Base(path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Binary reports whether a file's bytes are not text.
func Binary(text string) bool { return strings.IndexByte(text[:min(len(text), 8000)], 0) >= 0 }

func readFile(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		err = ErrFolder
	case !info.Mode().IsRegular():
		err = errors.New("it is a device or a pipe, not a file")
	case info.Size() > MaxFile:
		err = fmt.Errorf("its %d MiB are over the limit of %d MiB; use a shell command on it", info.Size()>>20, MaxFile>>20)
	default:
		data, err := os.ReadFile(path)
		return string(data), err
	}
	return "", &fs.PathError{Op: "read", Path: path, Err: err}
}
