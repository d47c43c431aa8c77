// Package vscode keeps the extension's manifest in step with stoker's own tables.
package vscode

//go:generate go test . -update

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/llm/providers"
	"stoker/commands/all"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the extension")

// ownPrefix starts the ids of the commands that the extension itself carries out.
const ownPrefix = "stoker.ui."

type paletteEntry struct {
	Command  string `json:"command"`
	Category string `json:"category"`
	Title    string `json:"title"`
	Icon     string `json:"icon,omitempty"`
}

func TestPaletteHasEveryCommand(t *testing.T) {
	text, err := os.ReadFile("package.json")
	if err != nil {
		t.Fatal(err)
	}
	var manifest struct {
		Contributes struct{ Commands json.RawMessage }
	}
	var entries []paletteEntry
	if err := json.Unmarshal(text, &manifest); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(manifest.Contributes.Commands, &entries); err != nil {
		t.Fatal(err)
	}
	entries = slices.DeleteFunc(entries, func(e paletteEntry) bool { return !strings.HasPrefix(e.Command, ownPrefix) })
	for _, c := range all.Table(nil).Fixed() {
		if !c.Hidden {
			// With summaries, typing one command's name would find another first: the palette sorts by the alphabet.
			entries = append(entries, paletteEntry{Command: "stoker." + c.Name, Category: "Stoker", Title: capital(c.Name)})
		}
	}
	kit.KeepFresh(t, *update, "package.json", bytes.Replace(text, manifest.Contributes.Commands, indented(t, entries, "    "), 1))
}

func TestKeyPickerHasEveryProvider(t *testing.T) {
	var names []string
	for _, e := range (providers.Options{}).Entries() {
		if len(e.Keys) > 0 || e.Name == providers.Custom {
			names = append(names, e.Name)
		}
	}
	kit.KeepFresh(t, *update, "src/providers.json", append(indented(t, names, ""), '\n'))
}

// capital writes a name as a title does. One without a vowel, such as mcp, is an abbreviation.
func capital(name string) string {
	if !strings.ContainsAny(name, "aeiouy") {
		return strings.ToUpper(name)
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

func indented(t *testing.T, value any, prefix string) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, "  ")
	if err := encoder.Encode(value); err != nil {
		t.Fatal(err)
	}
	return bytes.TrimSpace(out.Bytes())
}
