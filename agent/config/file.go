package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/BurntSushi/toml"

	"stoker/agent/store"
)

// maxFile is the largest settings file that is read.
const maxFile = 1 << 20

// A tomlFile is a hand-written settings file. A missing one is empty.
type tomlFile struct {
	path, text string
	values     map[string]any
}

// readSmall returns a settings file's text. A missing one is empty.
func readSmall(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", fmt.Errorf("%s is not a settings file: it must be a plain file of at most 1 MiB", path)
	}
	data, err := os.ReadFile(path)
	return string(store.Decode(data)), err
}

func readTOML(path string) (tomlFile, error) {
	text, err := readSmall(path)
	file := tomlFile{path: path, text: text, values: map[string]any{}}
	if err != nil {
		return file, err
	}
	_, err = toml.Decode(file.text, &file.values)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		if syntax.LastKey != "" {
			syntax.Message = syntax.LastKey + ": " + syntax.Message
		}
		err = fmt.Errorf("%s:%d: %s", path, syntax.Position.Line, syntax.Message)
	}
	return file, err
}

// line finds a key's line. The library tells a position only in an error, so we provoke one.
func (f tomlFile) line(path []string) int {
	var value toml.Primitive
	meta, err := toml.Decode(f.text, &value)
	for _, name := range path {
		var table map[string]toml.Primitive
		err = errors.Join(err, meta.PrimitiveDecode(value, &table))
		value = table[name]
	}
	if err != nil {
		return 1
	}
	position, _ := errors.AsType[toml.ParseError](meta.PrimitiveDecode(value, &refuser{}))
	return max(position.Position.Line, 1)
}

type refuser struct{}

func (*refuser) UnmarshalTOML(any) error { return errors.ErrUnsupported }
