package session

import (
	"errors"
	"fmt"
	"os"

	"github.com/gofrs/flock"

	"stoker/agent/store"
)

// ErrInUse says that another process has a session open.
var ErrInUse = errors.New("it is open in another stoker process")

// A file is a log's place on the disk. It is created with the first entry that is worth a session.
type file struct {
	path   string
	lock   *flock.Flock
	handle *os.File
	size   int64
	torn   bool // the last line has no end
}

// open takes the lock, and readies the file for appending.
func (f *file) open() error {
	if err := store.MakeFolder(f.path, store.Private); err != nil {
		return err
	}
	lock := flock.New(f.path + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return ErrInUse
	}
	if f.handle, err = os.OpenFile(f.path, os.O_CREATE|os.O_WRONLY, store.Private); err != nil {
		return errors.Join(err, lock.Close())
	}
	f.lock = lock
	return nil
}

func (f *file) append(id string, earlier []*Entry, e *Entry) error {
	entries := []*Entry{e}
	switch {
	case f.size > 0:
		id = ""
	case e.Kind == KindUsage:
		return nil
	default:
		entries = append(earlier[:len(earlier):len(earlier)], e)
	}
	data, err := encode(id, entries...)
	if err != nil {
		return err
	}
	return f.write(data)
}

func (f *file) write(data []byte) error {
	if f.size+int64(len(data)) > MaxSize {
		return fmt.Errorf("this session has reached the limit of %d MiB; start another with /session new", MaxSize>>20)
	}
	if f.torn {
		data = append([]byte("\n"), data...)
	}
	var err error
	if f.handle == nil {
		err = f.open()
	}
	if err == nil {
		if _, err = f.handle.WriteAt(data, f.size); err != nil {
			err = errors.Join(err, f.handle.Truncate(f.size))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot store the session: %w; what was stored is intact, so free some space or mend the folder and go on", err)
	}
	f.size, f.torn = f.size+int64(len(data)), false
	return nil
}

// close has nothing to report: every write was checked, and a lock ends with its process.
func (f *file) close() {
	if f.handle == nil {
		return
	}
	_ = f.handle.Close()
	_ = os.Remove(f.lock.Path())
	_ = f.lock.Close()
}
