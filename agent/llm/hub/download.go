package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"stoker/agent/store"
)

// stallWait is the longest silence of the hub.
const stallWait = time.Minute

// Download fetches a file to dir/repo and returns its path. It goes on from what an earlier
// try left, and the file gets its name only once its checksum is right.
func (h Hub) Download(ctx context.Context, dir, repo string, f File, progress func(done int64)) (string, error) {
	target := filepath.Join(dir, repo, f.Path)
	if f.verify(target) == nil {
		return target, nil
	}
	if err := store.MakeFolder(target, store.Shared); err != nil {
		return "", err
	}
	lock := flock.New(target + ".lock")
	if held, err := lock.TryLock(); err != nil {
		return "", err
	} else if !held {
		return "", fmt.Errorf("another stoker is downloading %s", f.Path)
	}
	defer func() { _ = lock.Unlock() }()

	partial := target + ".part"
	if err := h.fetch(ctx, "/"+escape(repo)+"/resolve/main/"+escape(f.Path), partial, f.Size, progress); err != nil {
		return "", fmt.Errorf("the download of %s stopped: %w; the same command resumes it", f.Path, err)
	}
	if err := f.verify(partial); err != nil {
		return "", errors.Join(fmt.Errorf("%s was discarded: %w; try again", f.Path, err), os.Remove(partial))
	}
	return target, os.Rename(partial, target)
}

func (h Hub) fetch(ctx context.Context, address, path string, size int64, progress func(int64)) (err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, store.Shared)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	done, err := file.Seek(0, io.SeekEnd)
	if err != nil || done >= size {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallWait, func() { cancel(fmt.Errorf("nothing arrived for %v", stallWait)) })
	defer stall.Stop()
	resp, err := h.get(ctx, address, done)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusPartialContent {
		if done, err = file.Seek(0, io.SeekStart); err != nil {
			return err
		}
	}
	for progress(done); done < size; progress(done) {
		n, err := io.CopyN(file, resp.Body, min(size-done, 256<<10))
		if done += n; err != nil {
			return err
		}
		stall.Reset(stallWait)
	}
	return nil
}

// verify checks a file against its SHA-256 or, for one that is small enough to be in git itself, its object id.
func (f File) verify(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	sum, want := sha256.New(), f.LFS.SHA256
	if want == "" {
		sum, want = sha1.New(), f.GitID
		_, _ = fmt.Fprintf(sum, "blob %d\x00", f.Size)
	}
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != want {
		return fmt.Errorf("its checksum is %s, but the hub lists %q", got, want)
	}
	return nil
}
