//go:build cgo

package grammar

import (
	sitter "github.com/tree-sitter/go-tree-sitter"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

// Language returns the grammar's tables, or nil for no grammar.
func (g Grammar) Language() *sitter.Language {
	switch g {
	case Rust:
		return sitter.NewLanguage(rust.Language())
	case Python:
		return sitter.NewLanguage(python.Language())
	case TypeScript:
		return sitter.NewLanguage(typescript.LanguageTypescript())
	case TSX:
		return sitter.NewLanguage(typescript.LanguageTSX())
	case Java:
		return sitter.NewLanguage(java.Language())
	case C:
		return sitter.NewLanguage(c.Language())
	case CPP:
		return sitter.NewLanguage(cpp.Language())
	}
	return nil
}

// Parse returns the tree of text, which the caller closes, or nil for no grammar.
func (g Grammar) Parse(text string) *sitter.Tree {
	language := g.Language()
	if language == nil {
		return nil
	}
	parser := sitter.NewParser()
	defer parser.Close()
	if parser.SetLanguage(language) != nil {
		return nil
	}
	// The binding copies all that a read returns, and the parser reads again
	// whenever it steps back, so whole texts would make that quadratic.
	const chunk = 1024
	return parser.ParseWithOptions(func(at int, _ sitter.Point) []byte {
		return []byte(text[min(at, len(text)):min(at+chunk, len(text))])
	}, nil, nil)
}
