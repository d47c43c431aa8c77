package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/mod/semver"

	"stoker/agent/store"
)

// Pack returns an archive of a program and other files.
func (a Archive) Pack(program []byte, others map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	add := func(name string, mode int64, data []byte) error {
		err := archive.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(data)), ModTime: time.Now()})
		if err == nil {
			_, err = archive.Write(data)
		}
		return err
	}
	err := add(a.Program(), 0o755, program)
	for _, name := range slices.Sorted(maps.Keys(others)) {
		err = errors.Join(err, add(name, 0o644, others[name]))
	}
	err = errors.Join(err, archive.Close(), zipper.Close())
	return packed.Bytes(), err
}

// Publish adds a release's files, by name, to the feed in a folder. A stable release becomes the latest unless a newer one is.
func Publish(feed, version string, files map[string][]byte) error {
	folder := filepath.Join(feed, Folder(version))
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := store.Write(filepath.Join(folder, name), files[name], store.Shared); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(files[name]), name)
	}
	if err := store.Write(filepath.Join(folder, Sums), sums, store.Shared); err != nil || semver.Prerelease(version) != "" {
		return err
	}
	latest := filepath.Join(feed, Folder(Latest), Sums)
	listed, err := os.ReadFile(latest)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.ContainsFunc(parseSums(listed), func(a Archive) bool { return semver.Compare(a.Version, version) > 0 }) {
		return nil
	}
	return store.Write(latest, sums, store.Shared)
}
