package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"stoker/agent/store"
)

// A Folder holds one project's sessions.
type Folder string

const extension = ".jsonl"

func (f Folder) path(id string) string { return filepath.Join(string(f), id+extension) }

// New returns an empty session, which is stored once something happens in it.
func (f Folder) New() *Log {
	l := InMemory()
	l.file = &file{path: f.path(l.id)}
	return l
}

// Open resumes a session, and counts its damaged lines. The error may be ErrInUse.
func (f Folder) Open(id string) (l *Log, damaged int, err error) {
	l = &Log{id: id, file: &file{path: f.path(id)}}
	if err := l.file.open(); err != nil {
		return nil, 0, fmt.Errorf("cannot open session %s: %w", id, err)
	}
	data, err := f.read(id)
	var entries []*Entry
	if err == nil {
		entries, damaged, err = decode(f.path(id), data)
	}
	if err == nil {
		l.file.size, l.file.torn = int64(len(data)), !bytes.HasSuffix(data, []byte("\n"))
		err = l.adopt(entries)
	}
	if err != nil {
		l.Close()
		return nil, 0, err
	}
	return l, damaged, nil
}

func (f Folder) read(id string) ([]byte, error) {
	if info, err := os.Stat(f.path(id)); err == nil && info.Size() > MaxSize {
		return nil, fmt.Errorf("session %s is over the limit of %d MiB; start another with --new", id, MaxSize>>20)
	}
	return os.ReadFile(f.path(id))
}

// Fork starts a session that is a copy of another.
func (f Folder) Fork(id string) (l *Log, damaged int, err error) {
	data, err := f.read(id)
	if err != nil {
		return nil, 0, err
	}
	return f.Import(f.path(id), data)
}

// Import starts a session from an exported one.
func (f Folder) Import(name string, data []byte) (l *Log, damaged int, err error) {
	entries, damaged, err := decode(name, store.Decode(data))
	if err != nil {
		return nil, 0, err
	}
	l = f.New()
	if data, err = encode(l.id, entries...); err == nil {
		err = l.file.write(data)
	}
	if err == nil {
		err = l.adopt(entries)
	}
	if err != nil {
		l.Close()
		return nil, 0, err
	}
	return l, damaged, nil
}

// Delete destroys a session that no process has open.
func (f Folder) Delete(id string) error {
	held := file{path: f.path(id)}
	if err := held.open(); err != nil {
		return fmt.Errorf("cannot delete session %s: %w", id, err)
	}
	held.close()
	if err := os.Remove(held.path); err != nil {
		return err
	}
	return f.names().Update(func(n *names) error {
		maps.DeleteFunc(n.IDs, func(_, named string) bool { return named == id })
		return nil
	})
}

type names struct {
	IDs map[string]string `json:"names"`
}

func (f Folder) names() store.File[names] {
	return store.File[names]{Path: filepath.Join(string(f), "names.json"), Version: 1}
}

// SetName lets a session be found by a name.
func (f Folder) SetName(id, name string) error {
	return f.names().Update(func(n *names) error {
		if n.IDs == nil {
			n.IDs = map[string]string{}
		}
		n.IDs[name] = id
		return nil
	})
}

// An Info describes a stored session.
type Info struct {
	ID    string    `json:"id"`
	Name  string    `json:"name,omitempty"`
	Title string    `json:"title"`
	Time  time.Time `json:"time"` // of the last change
}

// List returns the sessions, newest first. Only the first titled ones get their titles read.
func (f Folder) List(titled int) ([]Info, error) {
	files, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	named, err := f.names().Load()
	if err != nil {
		return nil, err
	}
	nameOf := map[string]string{}
	for name, id := range named.IDs {
		nameOf[id] = max(nameOf[id], name)
	}
	var infos []Info
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), extension); ok {
			if stat, err := file.Info(); err == nil && stat.Size() > 0 {
				infos = append(infos, Info{ID: id, Name: nameOf[id], Time: stat.ModTime()})
			}
		}
	}
	slices.SortFunc(infos, func(a, b Info) int { return cmp.Or(b.Time.Compare(a.Time), strings.Compare(b.ID, a.ID)) })
	for i := range infos[:min(titled, len(infos))] {
		infos[i].Title = f.title(infos[i].ID)
	}
	return infos, nil
}

func (f Folder) title(id string) string {
	var h header
	if file, err := os.Open(f.path(id)); err == nil {
		defer file.Close()
		_ = json.NewDecoder(file).Decode(&h) // a damaged header only costs the title
	}
	return cmp.Or(h.Title, "(untitled)")
}

// Find returns the ID of the session with this name, number in the List, ID or start of an ID.
func (f Folder) Find(ref string) (string, error) {
	named, err := f.names().Load()
	if err != nil {
		return "", err
	}
	infos, err := f.List(0)
	if err != nil {
		return "", err
	}
	if n, err := strconv.Atoi(ref); err == nil && n >= 1 && n <= len(infos) && named.IDs[ref] == "" {
		return infos[n-1].ID, nil
	}
	prefix := cmp.Or(named.IDs[ref], ref)
	infos = slices.DeleteFunc(infos, func(info Info) bool { return len(prefix) < len("20060102") || !strings.HasPrefix(info.ID, prefix) })
	if len(infos) != 1 {
		return "", fmt.Errorf("%q names no single session of this folder; /session list shows them", ref)
	}
	return infos[0].ID, nil
}
