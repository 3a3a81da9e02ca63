package hook

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOldCacheFilesAreSweptOncePerInterval(t *testing.T) {
	dir := t.TempDir()
	old, fresh := filepath.Join(dir, "old"), filepath.Join(dir, "fresh")
	longAgo := time.Now().Add(-2 * cacheLifetime)
	writeCache(old, nil)
	require.NoError(t, os.Chtimes(old, longAgo, longAgo))
	writeCache(fresh, nil)
	require.FileExists(t, old)

	require.NoError(t, os.Chtimes(filepath.Join(dir, "swept"), longAgo, longAgo))
	writeCache(fresh, nil)
	require.NoFileExists(t, old)
	require.FileExists(t, fresh)
	marker, err := os.Stat(filepath.Join(dir, "swept"))
	require.NoError(t, err)
	require.True(t, marker.ModTime().After(longAgo.Add(cacheLifetime)))
}
