package reviewcmd

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"stoker/agent/project"
	"stoker/agent/store"
)

// progress is a run of /enhance. It is saved before each step that could not be told from the files afterwards.
type progress struct {
	Root    string   `json:"root"`
	Branch  string   `json:"branch"`
	Focus   string   `json:"focus,omitempty"`
	Target  string   `json:"target,omitempty"`
	Gaps    string   `json:"gaps,omitempty"`  // what the audit and the review could not cover
	Items   []item   `json:"items,omitempty"` // none until the findings are chosen
	Attempt *attempt `json:"attempt,omitempty"`
}

// An item is a finding that was chosen.
type item struct {
	ID      string  `json:"id"`
	Title   string  `json:"title"`
	Outcome outcome `json:"outcome,omitempty"`
	Detail  string  `json:"detail,omitempty"` // the commit, or why there is none
}

type outcome string

const (
	fixed   outcome = "fixed"
	skipped outcome = "skipped"
	failed  outcome = "failed"
)

// An attempt is the fix of the first item without an outcome.
type attempt struct {
	Batch   string `json:"batch"` // the title of its records in the undo history
	Began   int64  `json:"began"` // Unix milliseconds
	Head    string `json:"head"`
	Message string `json:"message"` // of its commit
	// Before holds how the checks stood without it.
	Before []project.Result `json:"before"`
	// Intent is its latest edit, which a kill may have kept from the undo history.
	Intent []intent `json:"intent,omitempty"`
	Made   bool     `json:"made,omitempty"` // the agent has finished, so checks and commit are left
}

type intent struct {
	Path   string `json:"path"`
	Before []byte `json:"before"`
	After  []byte `json:"after"`
	Create bool   `json:"create,omitempty"`
	Delete bool   `json:"delete,omitempty"`
}

// A journal is the file of a project's progress, which one process has at a time.
type journal struct {
	store.File[progress]
	*flock.Flock
}

func openJournal(projectDir string) (journal, error) {
	path := filepath.Join(projectDir, "review", "enhance.json")
	j := journal{store.File[progress]{Path: path, Version: 1}, flock.New(path + ".lock")}
	if err := store.MakeFolder(path, store.Private); err != nil {
		return j, err
	}
	locked, err := j.TryLock()
	if err == nil && !locked {
		err = errors.New("another stoker is enhancing this project; wait for it, or stop it")
	}
	return j, err
}

func (j journal) remove() error {
	if err := os.Remove(j.File.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
