package channeltest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestApprovaldIsFoundByPathThenByDirectoryThenOnPATH(t *testing.T) {
	install := func() string {
		path := filepath.Join(t.TempDir(), "approvald")
		require.NoError(t, os.WriteFile(path, nil, 0o700))
		return path
	}
	find := func(named string) string {
		path, err := findApprovald(named)
		require.NoError(t, err)
		return path
	}
	onPath, inDirectory, named := install(), install(), install()
	t.Setenv("PATH", t.TempDir())
	t.Setenv("APPROVALD_TEST_BIN", "")
	_, err := findApprovald("")
	assert.ErrorContains(t, err, "go install")

	t.Setenv("PATH", filepath.Dir(onPath))
	assert.Equal(t, onPath, find(""))
	t.Setenv("APPROVALD_TEST_BIN", filepath.Dir(inDirectory))
	assert.Equal(t, inDirectory, find(""))
	assert.Equal(t, named, find(named))

	_, err = findApprovald(named + "-missing")
	assert.ErrorContains(t, err, named+"-missing", "a wrong path is not passed over for another approvald")
}
