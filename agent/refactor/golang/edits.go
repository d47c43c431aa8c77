package golang

import (
	"maps"
	"slices"
	"strings"

	"stoker/agent/change"
)

// edits collects a change, file by file.
type edits map[*file][]change.Edit

func (e edits) add(f *file, edit change.Edit) { e[f] = append(e[f], edit) }

func (e edits) files() []*file {
	return slices.SortedFunc(maps.Keys(e), func(a, b *file) int { return strings.Compare(a.path, b.path) })
}

func (e edits) set(title string) (change.Set, error) {
	set := change.Set{Title: title}
	for _, f := range e.files() {
		c, err := change.New(f.path, f.text, e[f])
		if err != nil {
			return change.Set{}, err
		}
		set.Files = append(set.Files, c)
	}
	return set, nil
}
