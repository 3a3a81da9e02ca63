package hook

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// cacheLifetime is how long the files of a session that has gone quiet are kept.
const cacheLifetime = 24 * time.Hour

// cachePath names a file in which one run of the hook leaves something for a later one. It is empty without a home.
func cachePath(kind string, key ...string) string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "approvalctl", "hook", fmt.Sprintf("%s-%.16x", kind, sha256.Sum256(fmt.Appendf(nil, "%q", key))))
}

// writeCache ignores failures: a missing file costs one more card or notice, and allows nothing.
func writeCache(path string, content []byte) {
	if !filepath.IsAbs(path) || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	_ = os.WriteFile(path, content, 0o600)
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLifetime {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}
