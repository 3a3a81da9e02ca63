// Package web serves the approval page. The page's source is in src/, and dist/ is what
// `make generate-web` builds from it.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"path"
	"regexp"
	"slices"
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

//go:embed src/views/places.ts
var placesSource string

// placePath finds the paths in the page's own table of views, which leaves out /approve/<id>.
var placePath = regexp.MustCompile(`\bpath: "(/[^"]*)"`)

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
	bundle, digest := map[string]*file{}, sha256.New()
	for _, entry := range must(dist.ReadDir("dist")) {
		name := entry.Name()
		f := newFile(name, must(dist.ReadFile("dist/"+name)))
		if name == "sw.js" || !slices.Contains([]string{".js", ".css", ".json"}, path.Ext(name)) {
			h.files["/"+name] = f
			continue
		}
		bundle[name] = f
		digest.Write([]byte(f.digest))
	}
	// The directory's name changes with any of its files, so they can be cached for good and two builds never mix.
	for name, f := range bundle {
		address := fmt.Sprintf("/app-%x/%s", digest.Sum(nil)[:6], name)
		f.immutable = true
		h.files[address], links[name] = f, h.basePath+address
	}

	var index bytes.Buffer
	if err := indexTemplate.Execute(&index, map[string]any{"BasePath": h.basePath, "Links": links}); err != nil {
		panic(err)
	}
	h.index = newFile("index.html", index.Bytes())
	for _, view := range placePath.FindAllStringSubmatch(placesSource, -1) {
		h.files[view[1]] = h.index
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
	view := strings.TrimSuffix(rest, "/")
	id, isApproval := strings.CutPrefix(view, "/approve/")
	if isApproval && id != "" && !strings.Contains(id, "/") || h.files[view] == h.index {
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
