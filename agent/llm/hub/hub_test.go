package hub

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stoker/agent/llm/llmtest"
)

func serve(t *testing.T, handler http.Handler) Hub {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return New(func(name string) string {
		return map[string]string{"HF_ENDPOINT": server.URL + "/", "HF_TOKEN": "hf_secret"}[name]
	})
}

func TestDownloadResumesAndChecks(t *testing.T) {
	data := bytes.Repeat([]byte("weights!"), 1<<20)
	files := llmtest.Hub("o/r", map[string][]byte{"a b.gguf": data, "../../out.gguf": nil, "README.md": nil})
	var ranges, tokens []string
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ranges, tokens = append(ranges, r.Header.Get("Range")), append(tokens, r.Header.Get("Authorization"))
		files.ServeHTTP(w, r)
	}))
	defer storage.Close()
	h := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hf_secret" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if strings.Contains(r.URL.Path, "/resolve/") {
			http.Redirect(w, r, storage.URL+r.URL.EscapedPath(), http.StatusFound)
		} else {
			files.ServeHTTP(w, r)
		}
	}))
	listed, err := h.Files(t.Context(), "o/r")
	if err != nil || len(listed) != 1 {
		t.Fatalf("%v, %v", listed, err)
	}
	dir := t.TempDir()
	target := filepath.Join(dir, "o", "r", "a b.gguf")
	interrupt := func() {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := h.Download(ctx, dir, "o/r", listed[0], func(done int64) {
			if done > 0 {
				cancel()
			}
		})
		if _, missing := os.Stat(target); err == nil || missing == nil {
			t.Fatalf("half a file got its name: %v", err)
		}
	}

	interrupt()
	if err := os.WriteFile(target+".part", []byte("damaged"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := h.Download(t.Context(), dir, "o/r", listed[0], func(int64) {}); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Fatalf("a damaged file: %v", err)
	}
	interrupt()
	for range 2 {
		path, err := h.Download(t.Context(), dir, "o/r", listed[0], func(int64) {})
		if got, _ := os.ReadFile(target); err != nil || path != target || !bytes.Equal(got, data) {
			t.Fatalf("%s, %v", path, err)
		}
	}
	if len(ranges) != 4 || ranges[2] != "" || !strings.HasPrefix(ranges[3], "bytes=") {
		t.Errorf("ranges: %q", ranges)
	}
	if strings.Join(tokens, "") != "" {
		t.Error("the token followed a redirect to another host")
	}
	for _, repo := range []string{"../r", "o/../..", "/o", "r", "o/missing"} {
		if _, err := h.Files(t.Context(), repo); err == nil {
			t.Errorf("%q was listed", repo)
		}
	}
}

func TestChoose(t *testing.T) {
	var files []File
	for _, path := range []string{"m-Q4_K_M.gguf", "m-Q8_0.gguf", "mmproj-Q8_0.gguf", "f16/m-00001-of-00002.gguf", "f16/m-00002-of-00002.gguf"} {
		files = append(files, File{Path: path})
	}
	for name, want := range map[string][]File{"": files[:1], "q8_0": files[1:2], "m-Q8_0.gguf": files[1:2], "f16": files[3:], "m-": nil, "Q2": nil} {
		if got, err := Choose(files, name); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q: %v, %v", name, got, err)
		}
	}
}
