// Package theme holds the terminal's looks: five that are built in, and the user's TOML files.
package theme

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"

	"stoker/agent/store"
)

// A Theme is a look. With the zero Styles, text is plain.
type Theme struct {
	Prompt string `toml:"prompt"`
	// ModelName is how the status line names the model, unless the user has chosen: show, abbreviate or hide.
	ModelName string `toml:"model_name"`
	Styles    `toml:"styles"`
}

// Styles gives each kind of text its Style.
type Styles struct {
	Text    Style `toml:"text"`
	Accent  Style `toml:"accent"`
	Muted   Style `toml:"muted"`
	Heading Style `toml:"heading"`
	Strong  Style `toml:"strong"`
	Italic  Style `toml:"italic"`
	Struck  Style `toml:"struck"`
	Code    Style `toml:"code"`
	Link    Style `toml:"link"`
	Keyword Style `toml:"keyword"`
	String  Style `toml:"string"`
	Number  Style `toml:"number"`
	Comment Style `toml:"comment"`
	Added   Style `toml:"added"`
	Removed Style `toml:"removed"`
	Warning Style `toml:"warning"`
	Error   Style `toml:"error"`
	Status  Style `toml:"status"`
}

// Builtin lists the themes that need no file, the default first.
func Builtin() []string { return []string{"normal", "black", "linux", "vim", "emacs"} }

// builtin keeps to the terminal's own palette in "normal", which then suits a light background too.
func builtin(name string) (Theme, bool) {
	t := Theme{Prompt: "> ", ModelName: "show", Styles: Styles{
		Accent: "36", Muted: "2", Heading: "1;36", Strong: "1", Italic: "3", Struck: "9", Code: "36", Link: "4;34",
		Keyword: "35", String: "32", Number: "33", Comment: "2;3",
		Added: "32", Removed: "31", Warning: "33", Error: "1;31", Status: "2",
	}}
	switch name {
	case "normal":
	case "black":
		const dark, grey, light = "38;5;240", "38;5;244", "38;5;248"
		t.ModelName = "abbreviate"
		t.Text, t.Accent, t.Muted, t.Heading, t.Code, t.Link = grey, light, dark, "1;"+light, light, "4;"+grey
		t.Keyword, t.String, t.Number, t.Comment = "1;"+grey, light, light, dark
		t.Added, t.Removed, t.Warning, t.Error, t.Status = light, dark, light, "1;"+light, dark
	case "linux":
		t.Prompt, t.ModelName = "$ ", "abbreviate"
		t.Accent, t.Heading, t.Code, t.Link, t.Keyword, t.String, t.Number = "1;32", "1", "1;34", "4", "1", "", ""
	case "vim":
		t.Prompt, t.ModelName = ": ", "abbreviate"
		t.Accent, t.Heading, t.Keyword, t.String, t.Number, t.Comment, t.Status = "33", "1;35", "33", "31", "31", "34", "7"
	case "emacs":
		t.Prompt, t.ModelName = "M-x ", "abbreviate"
		t.Accent, t.Heading, t.Code = "38;5;33", "1;38;5;33", "38;5;30"
		t.Keyword, t.String, t.Number, t.Comment, t.Status = "38;5;129", "38;5;132", "38;5;30", "38;5;166", "38;5;16;48;5;250"
	default:
		return t, false
	}
	return t, true
}

// Folder returns where the user's themes are, as NAME.toml, given the folder of the user's settings.
func Folder(configDir string) string { return filepath.Join(configDir, "themes") }

// Custom lists the user's themes.
func Custom(configDir string) []string {
	entries, _ := os.ReadDir(Folder(configDir)) // no folder, no themes
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".toml"); ok && !slices.Contains(Builtin(), name) {
			names = append(names, name)
		}
	}
	return names
}

// Load returns the theme of that name. With an error comes the default one.
func Load(configDir, name string) (Theme, error) {
	normal, ok := builtin(name)
	if ok || name == "" {
		return normal, nil
	}
	path := filepath.Join(Folder(configDir), name+".toml")
	data, err := []byte(nil), fs.ErrNotExist
	if name == filepath.Base(name) { // a project may name a theme, but not a file elsewhere
		data, err = os.ReadFile(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return normal, fmt.Errorf("there is no theme %q: choose one of %s, or add a file to %s",
			name, strings.Join(append(Builtin(), Custom(configDir)...), ", "), Folder(configDir))
	}
	if err != nil {
		return normal, err
	}
	t, err := Parse(data)
	if err != nil {
		return normal, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// Parse reads a theme file. What it leaves out comes from the built-in theme that its "base" names.
func Parse(data []byte) (Theme, error) {
	text := string(store.Decode(data))
	file := struct {
		Version int    `toml:"version"`
		Base    string `toml:"base"`
		Theme
	}{Base: "normal"}
	meta, err := toml.Decode(text, &file)
	base, known := builtin(file.Base)
	switch {
	case file.Version > 1:
		return Theme{}, fmt.Errorf("format version %d is from a newer stoker: upgrade stoker", file.Version)
	case err != nil:
		return Theme{}, err
	case len(meta.Undecoded()) > 0:
		return Theme{}, fmt.Errorf("a theme has no key %q", meta.Undecoded()[0].String())
	case !known:
		return Theme{}, fmt.Errorf("base is %q, and must be one of %s", file.Base, strings.Join(Builtin(), ", "))
	}
	if _, err := toml.Decode(text, &base); err != nil {
		return Theme{}, err
	}
	if strings.ContainsFunc(base.Prompt, unicode.IsControl) || len(base.Prompt) > 32 {
		return Theme{}, errors.New("prompt must be at most 32 bytes of text, with no control characters")
	}
	if !slices.Contains([]string{"show", "abbreviate", "hide"}, base.ModelName) {
		return Theme{}, fmt.Errorf("model_name is %q, and must be show, abbreviate or hide", base.ModelName)
	}
	return base, nil
}

// A Style holds the parameters of a terminal's "select graphic rendition" code.
type Style string

// UnmarshalText reads words such as "bold yellow on #202020".
func (s *Style) UnmarshalText(text []byte) error {
	attributes := map[string]Style{"bold": "1", "dim": "2", "italic": "3", "underline": "4", "reverse": "7", "strike": "9"}
	*s = ""
	layer := 30
	for word := range strings.FieldsSeq(strings.ToLower(string(text))) {
		if word == "on" {
			layer = 40
			continue
		}
		part := attributes[word].With(colour(word, layer))
		if part == "" {
			return fmt.Errorf("%q is no style: use a colour's name, 0 to 255, #rrggbb, or %s",
				word, strings.Join(slices.Sorted(maps.Keys(attributes)), ", "))
		}
		*s = s.With(part)
	}
	return nil
}

func colour(word string, layer int) Style {
	name, bright := strings.CutPrefix(word, "bright-")
	if i := slices.Index([]string{"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"}, name); i >= 0 {
		if bright {
			i += 60
		}
		return Style(fmt.Sprint(layer + i))
	}
	var r, g, b uint8
	if _, err := fmt.Sscanf(word+"\n", "#%2x%2x%2x\n", &r, &g, &b); err == nil && len(word) == 7 {
		return Style(fmt.Sprintf("%d;2;%d;%d;%d", layer+8, r, g, b))
	}
	if _, err := fmt.Sscanf(word+"\n", "%d\n", &r); err == nil {
		return Style(fmt.Sprintf("%d;5;%d", layer+8, r))
	}
	return ""
}

// With returns s overlaid by other.
func (s Style) With(other Style) Style {
	if s == "" || other == "" {
		return s + other
	}
	return s + ";" + other
}

// Paint returns text in this style. Styles do not nest: text must hold none.
func (s Style) Paint(text string) string {
	if s == "" || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}
