package main_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
)

// rows lists the package families, from the bottom. A package under agent that is not named is a feature.
var rows = [][]string{
	{"agent/store"},
	{"agent/llm", "agent/change", "agent/proc", "agent/config"},
	{"agent/ui", "agent/llm/"},
	{"agent/session", "agent/theme"},
	{"agent/workspace"},
	{"agent/git", "agent/search", "agent/sandbox", "agent/shell"},
	{"agent/permission"},
	{"agent", "agent/project", "agent/refactor"},
	{"feature"},
	{"agent/app"},
	{"commands", "editors"},
	{"lsp", "cmd/internal"},
	{"cmd/stoker", "cmd/release", "cmd/race"},
}

func place(path string) (row int, family string) {
	parts := strings.Split(path, "/")
	family = parts[0]
	if (family == "agent" || family == "cmd") && len(parts) > 1 {
		family += "/" + parts[1]
	}
	name := family
	if family == "agent/llm" && len(parts) > 2 {
		name += "/"
	}
	for _, name := range []string{name, "feature"} {
		if row = slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, name) }); row >= 0 {
			break
		}
	}
	return row, family
}

func goList(t testing.TB, args ...string) string {
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir = kit.Module()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func isTestSupport(path string) bool { return strings.Contains(path+"/", "test/") }

func TestImportOrder(t *testing.T) {
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{.Name}} {{join .Imports " "}}`, "./...")) {
		fields := strings.Fields(line)
		path := strings.TrimPrefix(fields[0], "stoker/")
		if generator := fields[1] == "main" && path != "cmd/stoker"; generator || isTestSupport(path) {
			continue
		}
		row, family := place(path)
		for _, imported := range fields[2:] {
			own, ours := strings.CutPrefix(imported, "stoker/")
			if otherRow, other := place(own); ours && other != family && otherRow >= row {
				t.Errorf("%s imports %s, which is not in a lower row", path, own)
			}
			if strings.HasPrefix(imported, "go.lsp.dev/") && family != "lsp" {
				t.Errorf("%s imports %s; only lsp knows LSP", path, imported)
			}
		}
	}
}

func TestBinaryLinksNoTestSupport(t *testing.T) {
	for _, path := range strings.Fields(goList(t, "-deps", "./cmd/stoker")) {
		if path == "testing" || strings.HasPrefix(path, "stoker/") && isTestSupport(path) {
			t.Errorf("the binary links %s", path)
		}
	}
}
