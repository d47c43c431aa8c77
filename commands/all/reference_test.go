package all

//go:generate go test . -update

import (
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/config"
	"stoker/commands/basics"
)

var update = flag.Bool("update", false, "rewrite the generated pages")

const generated = "<!-- The rest is made by: go generate ./commands/all -->\n"

// keepPage keeps a page's own opening, and what follows the marker fresh.
func keepPage(t *testing.T, name, rest string) {
	opening, _, _ := strings.Cut(kit.Read(t, "../../docs/"+name), generated)
	kit.KeepFresh(t, *update, "../../docs/"+name, []byte(opening+generated+rest))
}

func TestCommandReferenceIsFresh(t *testing.T) {
	var page strings.Builder
	for _, group := range basics.ByGroup(Table(nil).Fixed()) {
		fmt.Fprintf(&page, "\n## %s\n", group[0].Group)
		for _, command := range group {
			fmt.Fprintf(&page, "\n### /%s\n\n%s", command.Name, basics.Page(command))
			if command.CLI {
				fmt.Fprintf(&page, "\nFrom a shell: `stoker %s`.\n", command.Name)
			}
		}
	}
	keepPage(t, "commands.md", page.String())
}

func TestSettingsReferenceIsFresh(t *testing.T) {
	// One entry in each table of names shows its keys.
	settings := reflect.ValueOf(&config.Settings{}).Elem()
	for i := range settings.NumField() {
		if table := settings.Field(i); table.Kind() == reflect.Map {
			table.Set(reflect.MakeMap(table.Type()))
			table.SetMapIndex(reflect.ValueOf("NAME"), reflect.Zero(table.Type().Elem()))
		}
	}
	var page strings.Builder
	page.WriteString("\n| Setting | Default | Meaning |\n|---|---|---|\n")
	for _, f := range settings.Interface().(config.Settings).Fields() {
		meaning := f.Help
		if f.Values != nil {
			meaning += ": `" + strings.Join(f.Values, "`, `") + "`"
		}
		if f.Default != "" {
			f.Default = "`" + f.Default + "`"
		}
		mark := map[bool]string{true: " \\*"}[f.Safe]
		fmt.Fprintf(&page, "| `%s`%s | %s | %s |\n", f.Key, mark, f.Default, strings.ReplaceAll(meaning, "|", "\\|"))
	}
	keepPage(t, "settings.md", page.String())
}
