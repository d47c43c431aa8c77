package llmtest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

// Hub serves one repository's files as Hugging Face does.
func Hub(repo string, files map[string][]byte) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/models", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode([]object{{"id": repo, "downloads": 7, "likes": 1}})
	})
	mux.HandleFunc("GET /api/models/"+repo+"/tree/main", func(w http.ResponseWriter, _ *http.Request) {
		var tree []object
		for _, path := range slices.Sorted(maps.Keys(files)) {
			lfs := object{"oid": fmt.Sprintf("%x", sha256.Sum256(files[path]))}
			tree = append(tree, object{"type": "file", "path": path, "size": len(files[path]), "lfs": lfs})
		}
		_ = json.NewEncoder(w).Encode(tree)
	})
	mux.HandleFunc("GET /"+repo+"/resolve/main/{path...}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(files[r.PathValue("path")]))
	})
	return mux
}
