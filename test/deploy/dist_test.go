//go:build linux && packaging

// `make test-packaging` sets this build tag, for the tests that need the slow static build.

package deploy_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

var programs = withWorkers("approval-edge", "approvalctl", "approvald")

// hasStaticLibc reports whether `make dist` can link. Some distributions package that library apart from the compiler.
func hasStaticLibc() bool {
	path, err := exec.Command("cc", "-print-file-name=libc.a").Output()
	return err == nil && filepath.IsAbs(string(path))
}

func TestPackagingToolsAreInstalled(t *testing.T) {
	if os.Geteuid() != 0 {
		fmt.Println("SKIPPED: the tests that install the .deb into a scratch directory and run its units, which need root")
	}
	if !hasStaticLibc() {
		fmt.Println("SKIPPED: the tests of `make dist`, which need a static C library")
	}
	need(t, "make")
}

var (
	distOnce sync.Once
	distErr  error
)

// dist returns the one file of `make dist` that matches a pattern. All tests share one build.
func dist(t *testing.T, pattern string) string {
	t.Helper()
	dir, maker := inRepo(t, "bin", "test-dist"), need(t, "make")
	if !hasStaticLibc() {
		lack(t, "a static C library")
	}
	distOnce.Do(func() {
		if out, err := exec.Command(maker, "-C", teststack.Root(t), "dist", "DIST="+dir).CombinedOutput(); err != nil {
			distErr = fmt.Errorf("make dist: %w\n%s", err, out)
		}
	})
	require.NoError(t, distErr)
	matches, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	require.Len(t, matches, 1, pattern)
	return matches[0]
}
