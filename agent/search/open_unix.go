//go:build unix

package search

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// A descriptor is an open file without the finalizer and the polling of an
// os.File, which cost more than searching a small file does.
type descriptor int

// An openFolder opens its files without the kernel walking the whole path for each.
type openFolder struct{ descriptor }

func enter(folder string) (openFolder, error) {
	d, err := openAt(unix.AT_FDCWD, folder, unix.O_DIRECTORY)
	return openFolder{d}, err
}

// open opens a file for reading, unless it is a link.
func (f openFolder) open(name string) (io.ReadCloser, error) {
	return openAt(int(f.descriptor), name, unix.O_NOFOLLOW)
}

func listable(folder string) (*os.File, error) {
	f, err := enter(folder)
	return os.NewFile(uintptr(f.descriptor), folder), err
}

func openAt(folder int, name string, flags int) (descriptor, error) {
	for {
		fd, err := unix.Openat(folder, name, flags|unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != unix.EINTR {
			return descriptor(fd), err
		}
	}
}

func (d descriptor) Read(into []byte) (int, error) {
	for {
		switch n, err := unix.Read(int(d), into); {
		case err == unix.EINTR:
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (d descriptor) Close() error { return unix.Close(int(d)) }
