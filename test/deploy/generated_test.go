//go:build linux

package deploy_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// builtIn are the platforms whose workers are in the repository.
var builtIn = func() []string {
	found, _ := filepath.Glob("../../services/channel-*") // the pattern is well formed
	for i, dir := range found {
		found[i] = strings.TrimPrefix(filepath.Base(dir), "channel-")
	}
	return found
}()

func withWorkers(programs ...string) []string {
	for _, platform := range builtIn {
		programs = append(programs, "approval-"+platform)
	}
	return programs
}

func TestEachWorkerHasTheFilesThatItsDescriptionCallsFor(t *testing.T) {
	for _, program := range withWorkers() {
		teststack.Binary(t, program)
	}
	dir := t.TempDir()
	succeed(t, teststack.StartProcess(t, "approvalctl", nil, append([]string{"deployment", "--dir", dir}, builtIn...)...))
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// A settings file stays as it was released: a change would make dpkg ask everyone who has edited it.
		if committed := read(t, inRepo(t, "deploy", name)); !strings.HasPrefix(name, "env/") {
			assert.Equal(t, read(t, filepath.Join(dir, name)), committed, "run `make generate-deploy`")
		}
		return nil
	}))
}
