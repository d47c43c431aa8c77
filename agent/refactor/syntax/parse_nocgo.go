//go:build !cgo

package syntax

import "stoker/agent/refactor/grammar"

const canParse = false

func parse(_ grammar.Grammar, f *file, _ string, _ int) (*node, bool) { return &node{file: f}, false }
