package undo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"stoker/agent/change"
	"stoker/agent/store"
)

const (
	formatVersion = 1
	keptRecords   = 200
)

// A Record is the edits of one turn or command, in order.
type Record struct {
	Version int    `json:"version"`
	Title   string `json:"title"`
	Session string `json:"session"`
	Time    int64  `json:"time"` // Unix milliseconds

	Files []change.File `json:"-"`
	Shell bool          `json:"-"` // a shell command ran too

	path  string
	after map[string]string // each file's last text, which the next edit need not repeat
}

// A line follows a record's header. Texts are bytes, as JSON strings cannot hold invalid UTF-8.
type line struct {
	Shell   bool   `json:"shell,omitempty"`
	Path    string `json:"path,omitempty"`
	Before  []byte `json:"before,omitempty"`
	Follows bool   `json:"follows,omitempty"` // Before is what the file's last edit left
	Edits   []edit `json:"edits,omitempty"`
	Create  bool   `json:"create,omitempty"`
	Delete  bool   `json:"delete,omitempty"`
	Sealed  []byte `json:"sealed,omitempty"` // all of the above, for a secret file
}

type edit struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	New   []byte `json:"new"`
}

// A stack is a folder of records, one JSONL file each, named by time.
type stack struct {
	folder string
	sealer
}

// paths returns the records' files, newest first.
func (s stack) paths() ([]string, error) {
	entries, err := os.ReadDir(s.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range slices.Backward(entries) {
		paths = append(paths, filepath.Join(s.folder, entry.Name()))
	}
	return paths, err
}

// add appends edits to a record, which it first puts on the stack if it is new.
func (s stack) add(r *Record, files []change.File, shell bool) error {
	var data bytes.Buffer
	var lines []any
	if r.path == "" {
		r.Version, r.after = formatVersion, map[string]string{}
		r.path = filepath.Join(s.folder, fmt.Sprintf("%d.jsonl", time.Now().UnixNano()))
		lines = append(lines, r)
		if err := errors.Join(store.MakeFolder(r.path, store.Private), s.prune()); err != nil {
			return err
		}
	}
	for _, f := range files {
		l := line{Path: f.Path, Create: f.Create, Delete: f.Delete}
		if last, ok := r.after[f.Path]; ok && last == f.Before {
			l.Follows = true
		} else {
			l.Before = []byte(f.Before)
		}
		for _, e := range f.Edits {
			l.Edits = append(l.Edits, edit{e.Start, e.End, []byte(e.New)})
		}
		l, err := s.seal(l)
		if err != nil {
			clear(r.after)
			return err
		}
		lines, r.after[f.Path] = append(lines, l), f.After()
	}
	if shell && !r.Shell {
		lines, r.Shell = append(lines, line{Shell: true}), true
	}
	// A line that a full disk has torn must not take the next one with it.
	data.WriteByte('\n')
	for _, l := range lines {
		if err := json.NewEncoder(&data).Encode(l); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(r.path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, store.Private)
	if err == nil {
		_, err = file.Write(data.Bytes())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		clear(r.after)
	}
	return err
}

func (s stack) prune() error {
	paths, err := s.paths()
	for _, path := range paths[min(len(paths), keptRecords-1):] {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// top returns the newest records that hold edits, while want accepts them.
func (s stack) top(want func(r *Record, taken int) bool) ([]*Record, error) {
	paths, err := s.paths()
	if err != nil {
		return nil, err
	}
	var records []*Record
	for _, path := range paths {
		r, err := s.load(path)
		switch {
		case err != nil:
			return nil, err
		case len(r.Files) == 0:
		case !want(r, len(records)):
			return records, nil
		default:
			records = append(records, r)
		}
	}
	return records, nil
}

// load passes over torn lines.
func (s stack) load(path string) (*Record, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r, after := &Record{path: path}, map[string]string{}
	header, rest, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	if json.Unmarshal(header, r) == nil && r.Version > formatVersion {
		return nil, fmt.Errorf("%s has format version %d, from a newer stoker: upgrade stoker", path, r.Version)
	}
	for text := range bytes.Lines(rest) {
		var l line
		if json.Unmarshal(text, &l) != nil {
			continue
		}
		if l, err = s.open(l); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w. Delete the record to go on", path, err)
		}
		before := string(l.Before)
		if r.Shell = r.Shell || l.Shell; l.Follows {
			before = after[l.Path]
		}
		var edits []change.Edit
		for _, e := range l.Edits {
			edits = append(edits, change.Edit{Start: e.Start, End: e.End, New: string(e.New)})
		}
		if f, err := change.New(l.Path, before, edits); err == nil && l.Path != "" {
			f.Create, f.Delete = l.Create, l.Delete
			r.Files, after[f.Path] = append(r.Files, f), f.After()
		}
	}
	return r, nil
}
