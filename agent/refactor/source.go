package refactor

import (
	"path/filepath"
	"strings"

	"stoker/agent/change"
	"stoker/agent/ui"
	"stoker/agent/workspace"
)

// Name returns a path as it is shown: relative where it lies under the root.
func (s Source) Name(path string) string {
	if rel, ok := workspace.Within(s.Root, path); ok {
		return filepath.ToSlash(rel)
	}
	return path
}

// Place describes an offset in a file. An empty label stands for the text of the line.
func (s Source) Place(path, text string, offset int, label string) ui.Place {
	line, column := change.Position(text, offset)
	if label == "" {
		label = ui.OneLine(lineAt(text, offset), 160)
	}
	return ui.Place{Path: path, Name: s.Name(path), Line: line, Column: column, Text: label}
}

func lineAt(text string, offset int) string {
	line, _, _ := strings.Cut(text[strings.LastIndexByte(text[:offset], '\n')+1:], "\n")
	return strings.TrimPrefix(line, change.BOM)
}
