// Package hub finds and downloads GGUF models on Hugging Face.
package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/llm/local"
)

// A Hub is Hugging Face or a mirror of it.
type Hub struct {
	endpoint, token string
	client          *http.Client
}

// New returns the hub that HF_ENDPOINT and HF_TOKEN name.
func New(getenv func(string) string) Hub {
	endpoint := strings.TrimRight(cmp.Or(getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	return Hub{endpoint, strings.TrimSpace(getenv("HF_TOKEN")), &http.Client{CheckRedirect: keepTokenHome}}
}

// keepTokenHome keeps the token from the storage hosts that downloads are redirected to.
func keepTokenHome(req *http.Request, via []*http.Request) error {
	if first := via[0].URL; req.URL.Host != first.Host || req.URL.Scheme != first.Scheme {
		req.Header.Del("Authorization")
	}
	if len(via) >= 10 {
		return http.ErrUseLastResponse
	}
	return nil
}

// A Repo is a search result.
type Repo struct {
	ID        string `json:"id"`
	Downloads int    `json:"downloads"`
	Likes     int    `json:"likes"`
}

// A File is a GGUF file in a repository.
type File struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	LFS  struct {
		SHA256 string `json:"oid"`
	} `json:"lfs"`
	GitID string `json:"oid"`
}

func (h Hub) get(ctx context.Context, address string, from int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, h.endpoint+address, nil)
	if err != nil {
		return nil, err
	}
	if h.token != "" {
		req.Header.Set("Authorization", "Bearer "+h.token)
	}
	if from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	resp, err := h.client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Hugging Face: %w", err)
	} else if resp.StatusCode == http.StatusOK || resp.StatusCode == http.StatusPartialContent {
		return resp, nil
	}
	_ = resp.Body.Close()
	advice := "try again later"
	if resp.StatusCode < http.StatusRequestTimeout {
		advice = "check the name; for a private or gated model, accept its terms and set HF_TOKEN"
	}
	return nil, fmt.Errorf("%s answered %s: %s", req.URL.Host, resp.Status, advice)
}

func (h Hub) getJSON(ctx context.Context, address string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, stallWait)
	defer cancel()
	resp, err := h.get(ctx, address, 0)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if err := json.NewDecoder(io.LimitReader(resp.Body, 16<<20)).Decode(into); err != nil {
		return fmt.Errorf("cannot read the answer of Hugging Face: %w", err)
	}
	return nil
}

// Search returns the most downloaded repositories with GGUF files that match a query.
func (h Hub) Search(ctx context.Context, query string) ([]Repo, error) {
	var repos []Repo
	err := h.getJSON(ctx, "/api/models?filter=gguf&sort=downloads&direction=-1&limit=20&search="+url.QueryEscape(query), &repos)
	slices.SortStableFunc(repos, func(a, b Repo) int { return b.Downloads - a.Downloads })
	return repos, err
}

// safe reports whether a name from the user or the hub stays inside the folder that it is joined to.
func safe(name string) bool {
	return filepath.IsLocal(name) && path.Clean(name) == name && !strings.Contains(name, `\`)
}

func escape(name string) string { return (&url.URL{Path: name}).EscapedPath() }

// Files returns a repository's GGUF files.
func (h Hub) Files(ctx context.Context, repo string) ([]File, error) {
	if !safe(repo) || strings.Count(repo, "/") != 1 {
		return nil, fmt.Errorf("%q is not a repository: it is written OWNER/NAME", repo)
	}
	var files []File
	if err := h.getJSON(ctx, "/api/models/"+escape(repo)+"/tree/main?recursive=true", &files); err != nil {
		var older error
		if files, older = h.siblings(ctx, repo); older != nil {
			return nil, err
		}
	}
	files = slices.DeleteFunc(files, func(f File) bool { return !strings.EqualFold(path.Ext(f.Path), ".gguf") || !safe(f.Path) })
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no GGUF file: /model hff search %s may find a conversion", repo, path.Base(repo))
	}
	return files, nil
}

// siblings lists the files from the model's own page, for mirrors that serve no trees.
func (h Hub) siblings(ctx context.Context, repo string) ([]File, error) {
	var page struct {
		Siblings []struct {
			Name   string `json:"rfilename"`
			Size   int64
			BlobID string
			LFS    struct{ SHA256 string }
		}
	}
	err := h.getJSON(ctx, "/api/models/"+escape(repo)+"?blobs=true", &page)
	files := make([]File, len(page.Siblings))
	for i, s := range page.Siblings {
		files[i] = File{Path: s.Name, Size: s.Size, GitID: s.BlobID}
		files[i].LFS.SHA256 = s.LFS.SHA256
	}
	return files, err
}

// Choose returns the shards of the one model that a file's name, or a part of it such as a
// quantisation, picks out. With no name, that is the only model or else the usual Q4_K_M.
func Choose(files []File, name string) ([]File, error) {
	matching := func(match func(path string) bool) (found []string) {
		for _, f := range files {
			if !local.IsPart(f.Path) && match(f.Path) {
				found = append(found, f.Path)
			}
		}
		return found
	}
	all := matching(func(string) bool { return true })
	found := matching(func(p string) bool { return p == name || name == "" && len(all) == 1 })
	if len(found) == 0 {
		found = matching(func(p string) bool {
			return strings.Contains(strings.ToLower(p), strings.ToLower(cmp.Or(name, "Q4_K_M")))
		})
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("name one of these files: %s", strings.Join(all, ", "))
	}
	chosen, _ := local.Unsharded(found[0])
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool {
		stem, shard := local.Unsharded(f.Path)
		return f.Path != found[0] && (stem != chosen || shard == "")
	}), nil
}
