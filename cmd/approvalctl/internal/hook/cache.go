package hook

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// cacheLifetime is how long the files of a session that has gone quiet are kept.
	cacheLifetime = 24 * time.Hour
	sweepInterval = time.Hour
)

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
	sweepCache(filepath.Dir(path))
}

// sweepCache removes old files. Each allowed call leaves one, so looking at them all on every call would slow a busy day.
func sweepCache(dir string) {
	marker := filepath.Join(dir, "swept")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()).Abs() < sweepInterval {
		return
	}
	_ = os.WriteFile(marker, nil, 0o600)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
