// Package grammar finds the tree-sitter grammar of a file or of a language's
// name. A build without cgo has the names but no parsers.
package grammar

import (
	"path/filepath"
	"strings"
)

// A Grammar names one tree-sitter grammar. The zero value is none.
type Grammar string

// The grammars that are built in. TSX reads JavaScript too.
const (
	Rust       Grammar = "rust"
	Python     Grammar = "python"
	TypeScript Grammar = "typescript"
	TSX        Grammar = "tsx"
	Java       Grammar = "java"
	C          Grammar = "c"
	CPP        Grammar = "cpp"
)

// ForFile returns the grammar for a file's extension, or "".
func ForFile(path string) Grammar {
	return forExtension(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
}

// ForName returns the grammar for a language as a Markdown fence names it, or "".
func ForName(name string) Grammar {
	switch name = strings.ToLower(name); name {
	case "rust":
		return Rust
	case "python", "python3":
		return Python
	case "typescript":
		return TypeScript
	case "javascript", "typescriptreact", "javascriptreact":
		return TSX
	}
	return forExtension(name)
}

func forExtension(extension string) Grammar {
	switch extension {
	case "rs":
		return Rust
	case "py", "pyi", "pyw":
		return Python
	case "ts", "mts", "cts":
		return TypeScript
	case "tsx", "js", "jsx", "mjs", "cjs":
		return TSX
	case "java":
		return Java
	case "c":
		return C
	// A .h file may be either, and the C++ grammar reads nearly all of C.
	case "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "ipp", "inl":
		return CPP
	}
	return ""
}
