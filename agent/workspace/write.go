package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"stoker/agent/change"
)

// A pending write is one closed file on its way to the disk.
type pending struct {
	Target string `json:"target"`         // links resolved
	Temp   string `json:"temp,omitempty"` // holds the new text until it is renamed
	// A file with several hard links is written in place, so its texts are journalled.
	InPlace bool   `json:"in_place,omitempty"`
	Before  []byte `json:"before,omitempty"`
	After   []byte `json:"after,omitempty"`

	file change.File
	info fs.FileInfo // nil for a new file
}

// write puts the new texts beside their files first, so that a full disk
// changes nothing, and then renames them. It returns the changes that were made.
func (w *Workspace) write(files []change.File) (made []change.File, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	writes := make([]pending, len(files))
	for i, f := range files {
		if writes[i], err = prepare(f); err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", w.Name(f.Path), err)
		}
	}
	finish, err := w.journal(writes)
	if err != nil {
		return nil, err
	}
	defer finish()

	var staging errgroup.Group
	staging.SetLimit(16)
	for _, p := range writes {
		staging.Go(func() error {
			if err := p.stage(); err != nil {
				return fmt.Errorf("cannot write %s: %w", w.Name(p.file.Path), cause(err))
			}
			return nil
		})
	}
	if err := staging.Wait(); err != nil {
		return nil, err
	}
	for _, p := range writes {
		if now := stateOnDisk(p.Target); now != (diskState{p.file.Before, !p.file.Create}) {
			return made, fmt.Errorf("%s changed on the disk while it was being written; try again", w.Name(p.file.Path))
		}
		if err := p.commit(); err != nil {
			return made, fmt.Errorf("cannot write %s: %w", w.Name(p.file.Path), cause(err))
		}
		made = append(made, p.file)
	}
	return made, nil
}

// cause drops the name of the temporary file from an error.
func cause(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	return err
}

func prepare(f change.File) (p pending, err error) {
	p = pending{Target: Resolve(f.Path), file: f}
	if !f.Create {
		if p.info, err = os.Stat(p.Target); err != nil {
			return p, err
		}
		if p.info.Mode().Perm()&0o222 == 0 {
			return p, errors.New("it is read-only")
		}
	}
	switch {
	case f.Delete:
	case !f.Create && hardLinked(p.Target, p.info):
		p.InPlace, p.Before, p.After = true, []byte(f.Before), []byte(f.After())
	default:
		p.Temp = filepath.Join(filepath.Dir(p.Target), ".stoker-"+rand.Text()[:10]+".tmp")
	}
	return p, nil
}

func (p pending) stage() error {
	if p.Temp == "" {
		return nil
	}
	mode := fs.FileMode(0o600)
	if p.info == nil {
		mode = 0o666
		if err := os.MkdirAll(filepath.Dir(p.Target), 0o777); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(p.Temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(p.file.After()); err == nil && p.info != nil {
		keepOwner(file, p.info)
		err = file.Chmod(p.info.Mode())
	}
	return errors.Join(err, file.Sync(), file.Close())
}

func (p pending) commit() error {
	switch {
	case p.file.Delete:
		return os.Remove(p.Target)
	case p.InPlace:
		err := overwrite(p.Target, p.After)
		if err != nil {
			err = errors.Join(err, overwrite(p.Target, p.Before))
		}
		return err
	}
	return os.Rename(p.Temp, p.Target)
}

// overwrite never truncates first, so the old text's blocks stay ours on a full disk.
func overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Truncate(int64(len(data)))
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// torn reports whether data is what an overwrite leaves when it is cut short.
func (p pending) torn(data []byte) bool {
	written := 0
	for written < len(data) && written < len(p.After) && data[written] == p.After[written] {
		written++
	}
	return !slices.Equal(data, p.After) && slices.Equal(data[written:], p.Before[min(written, len(p.Before)):])
}
