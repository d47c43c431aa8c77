package workspace

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"stoker/agent/store"
)

// A journalEntry lists the writes under way, so that the next start can clean up after a kill.
type journalEntry struct {
	Version int       `json:"version"`
	Writes  []pending `json:"writes"`
}

func (w *Workspace) journalFolder() string { return filepath.Join(w.config.ProjectDir, "journal") }

// journal records writes. Its lock tells other processes that they are still under way.
func (w *Workspace) journal(writes []pending) (finish func(), err error) {
	path := filepath.Join(w.journalFolder(), rand.Text()+".json")
	lock := flock.New(path + ".lock")
	finish = func() {
		removeTemps(writes)
		_ = errors.Join(os.Remove(path), lock.Close(), os.Remove(lock.Path())) // Recover takes what is left
	}
	data, err := json.Marshal(journalEntry{1, writes})
	if err = errors.Join(err, store.MakeFolder(path, store.Private)); err == nil {
		err = lock.Lock()
	}
	switch {
	case err != nil:
	case slices.ContainsFunc(writes, func(p pending) bool { return p.InPlace }):
		err = store.Write(path, data, store.Private) // the only whole copy for a moment, so it is synced
	default:
		err = os.WriteFile(path, data, store.Private)
	}
	if err != nil {
		finish()
		return nil, fmt.Errorf("nothing was changed, as the journal cannot be written: %w", err)
	}
	return finish, nil
}

func removeTemps(writes []pending) {
	for _, p := range writes {
		if p.Temp != "" {
			_ = os.Remove(p.Temp) // it is gone once it has been renamed
		}
	}
}

// Recover cleans up after a process that was killed while it wrote: it removes
// temporary files, and restores a hard-linked file that was left half-written.
func (w *Workspace) Recover() error {
	entries, _ := os.ReadDir(w.journalFolder()) // there is none before the first edit
	var errs []error
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			errs = append(errs, recoverFrom(filepath.Join(w.journalFolder(), entry.Name())))
		}
	}
	return errors.Join(errs...)
}

func recoverFrom(path string) error {
	lock := flock.New(path + ".lock")
	if free, err := lock.TryLock(); !free {
		return err
	}
	defer os.Remove(lock.Path())
	defer lock.Close()
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// An entry that does not parse was cut short before any write began.
	var entry journalEntry
	if err == nil && json.Unmarshal(data, &entry) == nil {
		removeTemps(entry.Writes)
		for _, p := range entry.Writes {
			if now, readErr := os.ReadFile(p.Target); p.InPlace && readErr == nil && p.torn(now) {
				err = errors.Join(err, overwrite(p.Target, p.Before))
			}
		}
	}
	if err != nil {
		return fmt.Errorf("cannot finish the interrupted write recorded in %s: %w", path, err)
	}
	return os.Remove(path)
}
