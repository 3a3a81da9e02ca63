// Package teststack builds the project's real binaries and runs them as child processes of a test.
//
// A child's output is shown if the test fails, a data race in a child fails the test, and no child outlives it.
package teststack

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// prebuiltEnv names a directory that already holds every binary. `make test` sets it, to build only once.
const prebuiltEnv = "APPROVALD_TEST_BIN"

var (
	buildMu sync.Mutex
	built   = map[string]bool{}
)

// Root returns the root of the repository.
func Root(t testing.TB) string {
	t.Helper()
	root, err := findRoot()
	require.NoError(t, err)
	return root
}

var findRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/approvald/approvald").Output()
	return strings.TrimSpace(string(out)), err
})

// Binary returns the path of a program such as "approvald" or "approvalctl", built with the race detector
// if the test is. All binaries share one directory.
func Binary(t testing.TB, name string) string {
	t.Helper()
	if dir := os.Getenv(prebuiltEnv); dir != "" {
		return filepath.Join(dir, name)
	}
	root := Root(t)
	dir, flags := filepath.Join(root, "bin", "test"), []string{"-buildvcs=false"}
	if detectsRaces() {
		dir, flags = dir+"-race", append(flags, "-race")
	}
	buildMu.Lock()
	defer buildMu.Unlock()
	if !built[name] {
		require.NoError(t, build(root, dir, name, flags))
		built[name] = true
	}
	return filepath.Join(dir, name)
}

// PatchedBinary builds a program as if these files, named from the repository's root, had these contents.
// The source tree stays as it is.
func PatchedBinary(t testing.TB, name string, files map[string]string) string {
	t.Helper()
	root, dir, replace := Root(t), t.TempDir(), map[string]string{}
	for path, text := range files {
		patched := filepath.Join(dir, fmt.Sprint("patch", len(replace)))
		require.NoError(t, os.WriteFile(patched, []byte(text), 0o600))
		replace[filepath.Join(root, path)] = patched
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	flags := []string{"-buildvcs=false", "-overlay", filepath.Join(dir, "overlay.json"), fmt.Sprint("-race=", detectsRaces())}
	require.NoError(t, build(root, dir, name, flags))
	return filepath.Join(dir, name)
}

func detectsRaces() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func build(root, dir, name string, flags []string) error {
	source := filepath.Join(root, "cmd", name)
	if matches, _ := filepath.Glob(filepath.Join(root, "services", "*", "cmd", name)); len(matches) > 0 {
		source = matches[0]
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// The test processes of several packages share the directory.
	lock, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	cmd := exec.Command("go", slices.Concat([]string{"build", "-o", filepath.Join(dir, name)}, flags, []string{source})...)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", name, err, out)
	}
	touchSources(root)
	return nil
}

// touchSources lists the binaries' source directories, because `go test` reuses a cached
// result unless something that the test process itself has read changes.
func touchSources(root string) {
	for _, dir := range []string{"cmd", "internal", "proto", "sdk", "services"} {
		_ = filepath.WalkDir(filepath.Join(root, dir), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "node_modules" {
				return fs.SkipDir
			}
			return err
		})
	}
}
