package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"stoker/agent/proc"
)

// Install replaces the program at path with the one in a downloaded archive, once that has shown that it runs here.
// After any failure the old program is as it was.
func Install(ctx context.Context, runner *proc.Runner, a Archive, packed []byte, path string) error {
	old, err := os.Stat(path)
	if err != nil {
		return err
	}
	// A rename is atomic only within one file system.
	fresh, err := os.CreateTemp(filepath.Dir(path), ".upgrade-*-"+a.Program())
	if err != nil {
		return fmt.Errorf("%w; run stoker upgrade as a user who may write to %s", err, filepath.Dir(path))
	}
	defer os.Remove(fresh.Name())
	if err := errors.Join(unpack(packed, a.Program(), fresh), fresh.Chmod(old.Mode().Perm()), fresh.Sync(), fresh.Close()); err != nil {
		return fmt.Errorf("cannot unpack %s: %w", a.Name(), err)
	}
	said, err := runner.Output(ctx, proc.Cmd{Argv: []string{fresh.Name(), "--version"}, Timeout: time.Minute})
	if err != nil {
		return fmt.Errorf("the program in %s does not run here: %w", a.Name(), err)
	}
	if said = strings.TrimSpace(said); said != "stoker "+a.Version {
		return fmt.Errorf("the program in %s calls itself %.80q, not stoker %s", a.Name(), said, a.Version)
	}
	return swap(fresh.Name(), path)
}

func unpack(packed []byte, name string, to io.Writer) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return fmt.Errorf("it holds no %s", name)
		case err != nil:
			return err
		case header.Size > maxArchive:
			return fmt.Errorf("it holds a file over the limit of %d MiB", maxArchive>>20)
		case filepath.Clean(header.Name) == name:
			_, err := io.Copy(to, archive)
			return err
		}
	}
}

func swap(fresh, path string) error {
	if runtime.GOOS != "windows" {
		return os.Rename(fresh, path)
	}
	// Windows lets a running program be moved, but not replaced. The next upgrade replaces the one that was moved.
	aside := path + ".old"
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	if err := os.Rename(fresh, path); err != nil {
		return errors.Join(err, os.Rename(aside, path))
	}
	return nil
}
