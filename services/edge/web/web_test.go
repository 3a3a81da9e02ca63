package web_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/services/edge/web"
)

func get(h http.Handler, target string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func scriptPath(t *testing.T, h http.Handler, basePath string) string {
	t.Helper()
	match := regexp.MustCompile(`src="([^"]+)"`).FindStringSubmatch(get(h, basePath+"/").Body.String())
	require.NotNil(t, match)
	return match[1]
}

func TestEveryApprovalIDGetsThePage(t *testing.T) {
	for _, basePath := range []string{"", "/team/approvals"} {
		h := web.Handler(basePath)
		page := get(h, basePath+"/").Body.String()
		assert.Contains(t, page, `data-base-path="`+basePath+`"`)
		for _, id := range []string{"deploy-42", "app.js", "sw.js", "data.json", "plugin%3Aabc"} {
			w := get(h, basePath+"/approve/"+id)
			assert.Equal(t, http.StatusOK, w.Code, id)
			assert.Equal(t, "text/html; charset=utf-8", w.Header().Get("Content-Type"), id)
			assert.Equal(t, page, w.Body.String(), id)
		}
	}
}

func TestOtherPathsAreNotFound(t *testing.T) {
	h := web.Handler("/base")
	for _, target := range []string{"/", "/approve/a", "/basement/", "/base/approve/", "/base/approve/a/b", "/base/dist/app.js", "/base/index.html"} {
		assert.Equal(t, http.StatusNotFound, get(h, target).Code, target)
	}
}

func TestBasePathWithoutSlashLeadsToTheInbox(t *testing.T) {
	assert.Equal(t, "/base/", get(web.Handler("/base"), "/base").Header().Get("Location"))
}

func TestOnlyReadsAreAllowed(t *testing.T) {
	w := httptest.NewRecorder()
	web.Handler("").ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/approve/a", nil))
	assert.Equal(t, http.StatusMethodNotAllowed, w.Code)
}

func TestPageCannotBeFramedOrReachOtherOrigins(t *testing.T) {
	header := get(web.Handler(""), "/approve/a").Header()
	policy := header.Get("Content-Security-Policy")
	assert.Contains(t, policy, "default-src 'none'")
	assert.Contains(t, policy, "frame-ancestors 'none'")
	assert.NotRegexp(t, `unsafe-|\*|https?:|wss?:|data:`, policy)
	assert.Equal(t, "no-referrer", header.Get("Referrer-Policy"))
}

func TestScriptIsCachedForGoodAndThePageIsRevalidated(t *testing.T) {
	h := web.Handler("/base")
	script := get(h, scriptPath(t, h, "/base"))
	require.Equal(t, http.StatusOK, script.Code)
	assert.Contains(t, script.Header().Get("Cache-Control"), "immutable")

	page := get(h, "/base/")
	assert.Equal(t, "no-cache", page.Header().Get("Cache-Control"))
	assert.Equal(t, http.StatusNotModified, get(h, "/base/", "If-None-Match", page.Header().Get("ETag")).Code)
}

func TestCompressedBodyIsTheSameDocument(t *testing.T) {
	h := web.Handler("")
	w := get(h, "/", "Accept-Encoding", "gzip, br")
	require.Equal(t, "gzip", w.Header().Get("Content-Encoding"))
	zr, err := gzip.NewReader(w.Body)
	require.NoError(t, err)
	body, err := io.ReadAll(zr)
	require.NoError(t, err)
	assert.Equal(t, get(h, "/").Body.String(), string(body))
}

func TestViewsAreFoundWithOrWithoutATrailingSlash(t *testing.T) {
	h := web.Handler("/base")
	for _, view := range []string{"/history", "/history/", "/devices", "/settings/", "/approve/a/"} {
		assert.Equal(t, get(h, "/base/").Body.String(), get(h, "/base"+view).Body.String(), view)
	}
}
