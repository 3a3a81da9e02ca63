// Package web serves the approval page. The page's source is in src/, and dist/ is what
// `make generate-web` builds from it.
package web

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"path"
	"strings"
)

//go:embed dist
var dist embed.FS

//go:embed index.html
var indexHTML string

var indexTemplate = template.Must(template.New("index").Parse(indexHTML))

// Trusted Types leave no way to turn a string into markup or script; the one policy names the service worker.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; " +
	"frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types service-worker"

var securityHeaders = map[string]string{
	"Content-Security-Policy":      contentSecurityPolicy,
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"X-Robots-Tag":                 "noindex",
}

// views are the paths of src/router.ts, apart from /approve/<id>.
var views = []string{"/", "/history", "/grants", "/devices", "/settings"}

type handler struct {
	basePath string
	index    *file
	files    map[string]*file
}

// Handler serves the page and its files under basePath, which is empty or like "/approvals".
// It expects whole request paths, with basePath still in front, and answers 404 to any other.
func Handler(basePath string) http.Handler {
	h := &handler{basePath: strings.TrimSuffix(basePath, "/"), files: map[string]*file{}}
	links := map[string]string{}
	for _, entry := range must(dist.ReadDir("dist")) {
		name := entry.Name()
		f := newFile(name, must(dist.ReadFile("dist/"+name)))
		// A name that changes with the content can be cached for good.
		if base, ext := strings.TrimSuffix(name, path.Ext(name)), path.Ext(name); base == "app" {
			name = "app-" + f.digest + ext
			f.immutable = true
		}
		h.files["/"+name] = f
		links[entry.Name()] = h.basePath + "/" + name
	}

	var index bytes.Buffer
	if err := indexTemplate.Execute(&index, map[string]any{"BasePath": h.basePath, "Links": links}); err != nil {
		panic(err)
	}
	h.index = newFile("index.html", index.Bytes())
	for _, view := range views {
		h.files[view] = h.index
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range securityHeaders {
		w.Header().Set(name, value)
	}
	f := h.find(r.URL.Path)
	switch {
	case h.basePath != "" && r.URL.Path == h.basePath:
		http.Redirect(w, r, h.basePath+"/", http.StatusFound)
	case f == nil:
		http.NotFound(w, r)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
	default:
		f.serve(w, r)
	}
}

// find gives every approval id the same document, so that the answer reveals nothing about the id.
func (h *handler) find(requestPath string) *file {
	rest, ok := strings.CutPrefix(requestPath, h.basePath)
	if !ok {
		return nil
	}
	if id, ok := strings.CutPrefix(rest, "/approve/"); ok && id != "" && !strings.Contains(id, "/") {
		return h.index
	}
	return h.files[rest]
}

// must is for reading what was embedded at build time, which cannot fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
