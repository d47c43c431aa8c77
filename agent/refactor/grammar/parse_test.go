//go:build cgo

package grammar

import "testing"

func TestEachGrammarParsesItsLanguage(t *testing.T) {
	for _, c := range []struct{ file, name, text string }{
		{"a.rs", "Rust", "fn main() {}"},
		{"a.py", "python", "def f(): pass"},
		{"a.ts", "ts", "const n = <number>x;"},
		{"a.jsx", "javascript", "const a = <b>c</b>;"},
		{"A.java", "java", "class A {}"},
		{"a.c", "c", "int class;"},
		{"a.H", "c++", "class A {};"},
	} {
		g := ForFile(c.file)
		if g == "" || g != ForName(c.name) {
			t.Fatalf("%s is %q, but %s is %q", c.file, g, c.name, ForName(c.name))
		}
		tree := g.Parse(c.text)
		if tree.RootNode().HasError() {
			t.Errorf("%s: %s", c.file, tree.RootNode().ToSexp())
		}
		tree.Close()
	}
	if ForFile("notes.txt").Parse("text") != nil {
		t.Error("a file without a grammar has a tree")
	}
}
