package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Listed here because the system's MIME table differs between machines, and nosniff makes a wrong type fatal.
var contentTypes = map[string]string{
	".css":         "text/css; charset=utf-8",
	".html":        "text/html; charset=utf-8",
	".js":          "text/javascript; charset=utf-8",
	".json":        "application/json",
	".png":         "image/png",
	".svg":         "image/svg+xml",
	".webmanifest": "application/manifest+json",
}

// file is one response body, compressed when it is first asked for.
type file struct {
	contentType string
	digest      string
	plain       []byte
	gzipped     func() []byte
	immutable   bool
}

func newFile(name string, content []byte) *file {
	sum := sha256.Sum256(content)
	return &file{
		contentType: contentTypes[path.Ext(name)],
		digest:      hex.EncodeToString(sum[:6]),
		plain:       content,
		gzipped:     sync.OnceValue(func() []byte { return compress(content) }),
	}
}

func compress(content []byte) []byte {
	var gzipped bytes.Buffer
	zw := must(gzip.NewWriterLevel(&gzipped, gzip.BestCompression))
	must(zw.Write(content))
	_ = zw.Close()
	return gzipped.Bytes()
}

func (f *file) serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Type", f.contentType)
	header.Set("Vary", "Accept-Encoding")
	header.Set("Cache-Control", "no-cache")
	if f.immutable {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	body, etag := f.plain, f.digest
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") && len(f.gzipped()) < len(f.plain) {
		header.Set("Content-Encoding", "gzip")
		body, etag = f.gzipped(), f.digest+"-gzip"
	}
	header.Set("ETag", strconv.Quote(etag))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}
