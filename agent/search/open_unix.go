//go:build unix

package search

import (
	"io"
	"syscall"
)

// A descriptor is an open file without the finalizer and the polling of an
// os.File, which cost more than searching a small file does.
type descriptor int

// openFile opens a file for reading, unless it is a link.
func openFile(path string) (io.ReadCloser, error) {
	for {
		fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NOFOLLOW, 0)
		if err != syscall.EINTR {
			return descriptor(fd), err
		}
	}
}

func (d descriptor) Read(into []byte) (int, error) {
	for {
		switch n, err := syscall.Read(int(d), into); {
		case err == syscall.EINTR:
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (d descriptor) Close() error { return syscall.Close(int(d)) }
