// Package store keeps stoker's own small files: written atomically, changed
// under a lock, and never reset when they cannot be read.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Modes for what only its owner may read, and for what a team shares.
const (
	Private fs.FileMode = 0o600
	Shared  fs.FileMode = 0o644
)

// MakeFolder creates the folder that will hold a file of the given mode.
func MakeFolder(path string, mode fs.FileMode) error {
	return os.MkdirAll(filepath.Dir(path), mode|mode&0o444>>2)
}

// Write replaces a file in one step, creating its folder if need be.
func Write(path string, data []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := MakeFolder(path, mode); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot write %s: %w", path, err), os.Remove(temp.Name()))
	}
	return nil
}

// A File is a JSON object of type T on disk, with a "version" key beside T's own.
type File[T any] struct {
	Path    string
	Version int
	Mode    fs.FileMode // Private if zero
	Lock    string      // the lock file, where Path + ".lock" would litter a project
}

// Load reads the file. A missing one gives the zero value.
func (f File[T]) Load() (T, error) {
	var value T
	data, err := os.ReadFile(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	if err != nil {
		return value, err
	}
	var header struct{ Version int }
	if err = Unmarshal(data, &header); err == nil {
		if header.Version > f.Version {
			return value, fmt.Errorf("%s has format version %d, from a newer stoker: upgrade stoker", f.Path, header.Version)
		}
		err = Unmarshal(data, &value)
	}
	if err != nil {
		return value, fmt.Errorf("cannot read %s: %w; it is left as it is, so mend it or move it away", f.Path, err)
	}
	return value, nil
}

// Update reads the file, calls edit and writes the result, while no other process does.
func (f File[T]) Update(edit func(*T) error) error {
	if f.Lock == "" {
		f.Lock = f.Path + ".lock"
	}
	if err := MakeFolder(f.Lock, Private); err != nil {
		return err
	}
	lock := flock.New(f.Lock)
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("cannot lock %s: %w", f.Path, err)
	}
	defer lock.Close()
	value, err := f.Load()
	if err != nil {
		return err
	}
	if err := edit(&value); err != nil {
		return err
	}
	return f.Save(value)
}

// Save replaces the file with value.
func (f File[T]) Save(value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	head := fmt.Sprintf("{\n  \"version\": %d,", f.Version)
	if string(data) == "{}" {
		head = head[:len(head)-1] + "\n"
	}
	if f.Mode == 0 {
		f.Mode = Private
	}
	return Write(f.Path, fmt.Appendf(nil, "%s%s\n", head, data[1:]), f.Mode)
}
