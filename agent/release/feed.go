package release

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"runtime"
	"strings"
	"time"

	"stoker/agent/change"
)

const (
	maxSums    = 1 << 20
	maxArchive = 256 << 20 // packed or not
	stallWait  = time.Minute
)

// A Feed is the address of a tree of releases.
type Feed struct{ base *url.URL }

// OpenFeed checks a feed's address, and contacts nothing.
func OpenFeed(address string) (Feed, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !guarded(base) || strings.ContainsAny(base.String(), " '\"") {
		return Feed{}, errors.New("a release feed's address must start with https://, or be http:// on this machine")
	}
	return Feed{base}, nil
}

// guarded reports whether nobody on the way can change what an address serves. The checksums come the same way as the program.
func guarded(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost")
}

// Find returns this platform's archive of Latest, of Nightly or of a version.
func (f Feed) Find(ctx context.Context, name string) (Archive, error) {
	sums, err := f.get(ctx, Folder(name)+"/"+Sums, maxSums, func(int64, int64) {})
	if err != nil {
		return Archive{}, fmt.Errorf("cannot look up the release %q: %w", name, err)
	}
	archives := parseSums(sums)
	if len(archives) == 0 {
		return Archive{}, fmt.Errorf("%s lists no release of stoker; check upgrade.feed", f.base.JoinPath(Folder(name), Sums).Redacted())
	}
	for _, a := range archives {
		if a.OS == runtime.GOOS && a.Arch == runtime.GOARCH && (a.Version == name || Canonical(name) == "") {
			return a, nil
		}
	}
	return Archive{}, fmt.Errorf("the feed has no build of the release %q for %s/%s; build stoker from its source", name, runtime.GOOS, runtime.GOARCH)
}

func parseSums(text []byte) (archives []Archive) {
	for line := range strings.Lines(change.Plain(string(text))) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if a, ok := parseName(strings.TrimLeft(name, " *")); ok {
			a.SHA256 = strings.ToLower(sum)
			archives = append(archives, a)
		}
	}
	return archives
}

// Download returns an archive's bytes, only if their checksum is right.
func (f Feed) Download(ctx context.Context, a Archive, progress func(done, total int64)) ([]byte, error) {
	data, err := f.get(ctx, Folder(a.Version)+"/"+a.Name(), maxArchive, progress)
	if err != nil {
		return nil, fmt.Errorf("the download of %s failed: %w; try again", a.Name(), err)
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(data)); sum != a.SHA256 {
		return nil, fmt.Errorf("the SHA-256 of %s is %s, but the feed lists %.64q; try again, or tell the feed's owner", a.Name(), sum, a.SHA256)
	}
	return data, nil
}

func (f Feed) get(ctx context.Context, path string, limit int64, progress func(done, total int64)) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallWait, func() { cancel(fmt.Errorf("nothing arrived for %v", stallWait)) })
	defer stall.Stop()
	address := f.base.JoinPath(path)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept-Encoding", "identity") // some servers label a .gz as encoded, and it must arrive as it was summed
	resp, err := (&http.Client{CheckRedirect: stayGuarded}).Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %d %s", address.Redacted(), resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	var data bytes.Buffer
	for int64(data.Len()) <= limit {
		progress(int64(data.Len()), max(resp.ContentLength, 0))
		if _, err := io.CopyN(&data, resp.Body, 256<<10); err == io.EOF {
			return data.Bytes(), nil
		} else if err != nil {
			return nil, fmt.Errorf("it broke off after %d bytes: %w", data.Len(), err)
		}
		stall.Reset(stallWait)
	}
	return nil, fmt.Errorf("%s is over the limit of %d MiB", address.Redacted(), limit>>20)
}

func stayGuarded(req *http.Request, via []*http.Request) error {
	if !guarded(req.URL) || req.URL.Scheme == "http" && via[0].URL.Scheme == "https" {
		return errors.New("the feed redirects to an address without https")
	} else if len(via) > 10 {
		return errors.New("the feed redirects too often")
	}
	return nil
}
