package konfig

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"stoker/agent/harness"
	"stoker/agent/theme"
)

const (
	formatVersion = 1
	maxFile       = 4 << 20  // of one carried file
	maxDocument   = 32 << 20 // of them all
)

// A document is a konfig file.
type document struct {
	Version  int                `yaml:"version"`
	LeftOut  []string           `yaml:"left_out,omitempty"` // names of what may hold a key
	Settings map[string]any     `yaml:"settings,omitempty"`
	Programs []string           `yaml:"executable,omitempty"`
	Files    map[string]content `yaml:"files,omitempty"` // by their path in the settings folder
}

// content is a file's bytes.
type content string

// MarshalYAML quotes what the library's block style would not give back as it was, such as a text that opens with a blank line.
func (c content) MarshalYAML() (any, error) {
	if first, _ := utf8.DecodeRuneInString(string(c)); utf8.ValidString(string(c)) && (unicode.IsSpace(first) || strings.ContainsAny(string(c), "\u0085\u2028\u2029")) {
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(c)}, nil
	}
	return string(c), nil
}

func (d document) encode() (string, error) {
	var text strings.Builder
	text.WriteString("# Settings for stoker. Apply them with /konfig import.\n")
	out := yaml.NewEncoder(&text)
	out.SetIndent(2)
	err := errors.Join(out.Encode(d), out.Close())
	return text.String(), err
}

func decode(text string) (d document, err error) {
	var head struct{ Version int }
	if err = yaml.Unmarshal([]byte(text), &head); err == nil && head.Version > formatVersion {
		return d, fmt.Errorf("format version %d is from a newer stoker: upgrade stoker", head.Version)
	}
	in := yaml.NewDecoder(strings.NewReader(text))
	in.KnownFields(true)
	if err = in.Decode(&d); err != nil && !errors.Is(err, io.EOF) {
		return d, fmt.Errorf("it is not a konfig that /konfig export writes: %s", strings.ReplaceAll(err.Error(), " in type konfig.document", ""))
	} else if d.Version < 1 {
		return d, fmt.Errorf("it is not a konfig: it has no \"version: %d\"", formatVersion)
	}
	size := 0
	for name, data := range d.Files {
		if !carried(name) {
			return d, fmt.Errorf("a konfig cannot hold the file %q, only themes/NAME.toml, harness/NAME.md, prompts/NAME.md and skills/NAME/FILE", name)
		} else if size += len(data); len(data) > maxFile || size > maxDocument {
			return d, fmt.Errorf("%s is past the limit of %d MiB a file and %d MiB in all", name, maxFile>>20, maxDocument>>20)
		}
		if strings.HasPrefix(name, theme.Folder("")+"/") {
			if _, err := theme.Parse([]byte(data)); err != nil {
				return d, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return d, nil
}

// folders maps each part of the settings folder that a konfig carries to the pattern of its files.
func folders() map[string]string {
	return map[string]string{theme.Folder(""): "*.toml", harness.Folder(""): "*.md", "prompts": "**/*.md", "commands": "**/*.md", "skills": "*/**/*"}
}

// carried reports whether a konfig may hold a file of this name, which means the same on every system.
func carried(name string) bool {
	folder, rest, _ := strings.Cut(name, "/")
	odd := strings.ContainsFunc(name, func(r rune) bool { return r == '\\' || r == ':' || !unicode.IsGraphic(r) })
	return fs.ValidPath(name) && filepath.IsLocal(name) && !odd && rest != "" && doublestar.MatchUnvalidated(folders()[folder], rest) &&
		!slices.ContainsFunc(strings.Split(rest, "/"), notCarried)
}

// notCarried reports whether a name is that of a tool's own folder or file. Git would run what a .git says.
func notCarried(name string) bool {
	return slices.Contains([]string{".git", "node_modules", "__pycache__", ".venv", ".ds_store"}, strings.ToLower(name))
}
