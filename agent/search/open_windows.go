package search

import (
	"io"
	"os"
)

// openFile opens a file for reading, unless it is a link.
func openFile(path string) (io.ReadCloser, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, os.ErrInvalid
	}
	return os.Open(path)
}
