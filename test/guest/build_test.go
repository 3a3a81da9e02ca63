//go:build linux && guest

// Package guest_test follows the deployment docs in a Debian guest under qemu. docs/testing.md says how to run it.
package guest_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	repo    = "../.."
	release = "5f4a2f7"
)

var (
	cacheFlag = flag.String("cache", "", "where to keep the disks and the earlier release (default: approvald-guest in the user's cache directory)")
	distFlag  = flag.String("dist", repo+"/bin/test-dist", "the directory that `make dist` wrote")
)

// host runs a program on the host, in a directory.
func host(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, out)
}

func exists(pattern string) bool {
	matches, _ := filepath.Glob(pattern)
	return len(matches) > 0
}

// build returns the cache directory. It makes what is missing there, and gathers today's files afresh.
func build(t *testing.T) string {
	require.Zero(t, os.Geteuid(), "debootstrap needs root")
	dist, err := filepath.Abs(*distFlag)
	require.NoError(t, err)
	require.True(t, exists(dist+"/*.deb"), "there is no package in %s. Run `make test-guest`, which builds it", dist)
	for _, program := range []string{"qemu-system-x86_64", "qemu-img", "debootstrap", "mke2fs", "micromamba"} {
		_, err := exec.LookPath(program)
		require.NoError(t, err, "docs/testing.md lists what to install")
	}
	cache, err := filepath.Abs(*cacheFlag)
	if *cacheFlag == "" {
		cache, err = os.UserCacheDir()
		cache = filepath.Join(cache, "approvald-guest")
	}
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(cache, 0o700))

	if !exists(cache + "/disk.img") {
		host(t, ".", "testdata/make-disk.sh", cache)
	}
	compose := cache + "/compose/bin/docker-compose"
	if !exists(compose) {
		host(t, ".", "micromamba", "create", "-qy", "-p", cache+"/compose", "--override-channels", "-c", "conda-forge", "docker-compose=2")
	}
	if !exists(filepath.Join(cache, release, "*.deb")) {
		checkout := t.TempDir()
		host(t, repo, "git", "clone", "--shared", "--no-checkout", ".", checkout)
		host(t, checkout, "git", "checkout", release)
		host(t, checkout, "make", "dist", "DIST="+filepath.Join(cache, release))
	}
	host(t, ".", "go", "build", "-trimpath", "-tags", "guest,netgo", "-ldflags=-s -w", "-o", cache+"/agent", "./agent")
	host(t, repo, "test/guest/testdata/make-files.sh", cache, dist, compose)
	return cache
}
