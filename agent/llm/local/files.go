package local

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A File is a model on disk.
type File struct {
	Name string // what /model takes
	Path string
	Size int64
}

// IsModelFile reports whether a name is that of a file that a server can be started for.
func IsModelFile(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".gguf" || ext == ".llamafile"
}

// IsPart reports whether a GGUF file only goes with another: a later shard, or an image projector.
func IsPart(path string) bool {
	_, shard := Unsharded(path)
	return shard != "" && shard != firstShard || strings.Contains(strings.ToLower(filepath.Base(path)), "mmproj")
}

const firstShard = "00001"

// Unsharded returns a file's path without its extension and any "-00002-of-00003", and the shard's number.
func Unsharded(path string) (stem, shard string) {
	stem = strings.TrimSuffix(path, filepath.Ext(path))
	if i := len(stem) - len("-00001-of-00002"); i > 0 && stem[i] == '-' && stem[i+6:i+10] == "-of-" {
		return stem[:i], stem[i+1 : i+6]
	}
	return stem, ""
}

// Files returns the models under s.Dir. One is named after its file, and where two share that, after its folder too.
func (s *Servers) Files() []File {
	var files []File
	count := map[string]int{}
	_ = fs.WalkDir(os.DirFS(s.Dir), ".", func(name string, _ fs.DirEntry, _ error) error { // what cannot be read is not offered
		if !IsModelFile(name) || IsPart(name) {
			return nil
		}
		path := filepath.Join(s.Dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			stem, _ := Unsharded(name)
			files = append(files, File{Name: stem, Path: path, Size: info.Size()})
			count[strings.ToLower(filepath.Base(stem))]++
		}
		return nil
	})
	for i, f := range files {
		if short := filepath.Base(f.Name); count[strings.ToLower(short)] == 1 {
			files[i].Name = short
		}
	}
	return files
}

// Find returns the model that has a name, in any case, or is at a path.
func (s *Servers) Find(name string) (File, bool) {
	files := s.Files()
	if i := slices.IndexFunc(files, func(f File) bool {
		return strings.EqualFold(f.Name, name) || strings.EqualFold(filepath.Base(f.Path), name) || f.Path == name
	}); i >= 0 {
		return files[i], true
	}
	if !IsModelFile(name) {
		return File{}, false
	}
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Root, path)
	}
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return File{}, false
	}
	return File{Name: path, Path: path, Size: info.Size()}, true
}
