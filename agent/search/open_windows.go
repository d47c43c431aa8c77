package search

import (
	"io"
	"os"
	"path/filepath"
)

type openFolder string

func enter(folder string) (openFolder, error) { return openFolder(folder), nil }

// open opens a file for reading, unless it is a link.
func (f openFolder) open(name string) (io.ReadCloser, error) {
	path := filepath.Join(string(f), name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, os.ErrInvalid
	}
	return os.Open(path)
}

func (openFolder) Close() error { return nil }

func listable(folder string) (*os.File, error) { return os.Open(folder) }
