package web

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"sync"

	"github.com/go-chi/chi/v5"
)

// static holds the style sheet, the icon, and the scripts that are built from browser/src.
//
//go:embed static
var static embed.FS

var assetPaths sync.Map

// assetPath returns an address that changes with the file's content, so that a browser may keep it for good.
func assetPath(name string) (string, error) {
	if known, ok := assetPaths.Load(name); ok {
		return known.(string), nil
	}
	content, err := static.ReadFile("static/" + name)
	if err != nil {
		return "", err
	}
	address := fmt.Sprintf("/static/%s?v=%.6x", name, sha256.Sum256(content))
	assetPaths.Store(name, address)
	return address, nil
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := chi.URLParam(r, "file")
	// During a rolling upgrade, another replica's page may ask for another version.
	if address, err := assetPath(name); err == nil && address == r.URL.RequestURI() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, static, "static/"+name)
}
