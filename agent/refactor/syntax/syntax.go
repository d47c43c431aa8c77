// Package syntax refactors Rust, Python, TypeScript, JavaScript, Java, C and C++ on tree-sitter's trees.
package syntax

import "stoker/agent/refactor"

// Languages lists the languages that this build can parse.
func Languages() []refactor.Language { return nil }
