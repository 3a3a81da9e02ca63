//go:build linux && packaging

package deploy_test

import (
	"debug/elf"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/test/internal/teststack"
)

// doTheMainJob runs the programs in bin, away from the checkout and with nothing in their environment but a home.
func doTheMainJob(t *testing.T, bin string) {
	home, addr := shortDir(t), teststack.FreeAddr(t)
	start := func(program string, args ...string) *teststack.Process {
		cmd := exec.Command(filepath.Join(bin, program), args...)
		cmd.Dir, cmd.Env = home, []string{"PATH=/usr/bin:/bin", "APPROVALD_STATE_DIR=" + filepath.Join(home, "state")}
		return teststack.Launch(t, cmd)
	}
	for _, program := range programs {
		assert.Regexp(t, program+` (version )?\S+\n`, succeed(t, start(program, "--version")))
	}
	up := start("approvalctl", "up", "--listen", addr)
	up.AwaitLog("approvald is up")

	response, err := http.Get("http://" + addr + "/approve/job-1")
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Contains(t, string(page), `<script type="module"`)

	for _, job := range []struct {
		answer string
		status int
	}{{"deny", 77}, {"allow", 0}} {
		run := start("approvalctl", "run", "--id", job.answer+"-me", "--", "touch", "done")
		run.AwaitLog("/approve/" + job.answer + "-me")
		assert.NoFileExists(t, filepath.Join(home, "done"))
		succeed(t, start("approvalctl", job.answer, job.answer+"-me"))
		assert.Equal(t, job.status, run.Wait())
	}
	assert.FileExists(t, filepath.Join(home, "done"))
	assert.Zero(t, up.Stop())
}

func TestTheTarballHoldsStaticProgramsThatDoTheMainJob(t *testing.T) {
	tarball, dir := dist(t, "*.tar.gz"), t.TempDir()
	must(t, exec.Command(need(t, "tar"), "-xzf", tarball, "-C", dir))
	tree := filepath.Join(dir, strings.TrimSuffix(filepath.Base(tarball), ".tar.gz"))
	for _, program := range programs {
		binary, err := elf.Open(filepath.Join(tree, "bin", program))
		require.NoError(t, err)
		assert.False(t, slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }), "%s needs a loader", program)
		require.NoError(t, binary.Close())
	}
	for _, file := range []string{"LICENSE", "deploy/systemd/approvald.target", "deploy/env/edge.env", "deploy/config/config.yaml"} {
		assert.FileExists(t, filepath.Join(tree, file))
	}
	doTheMainJob(t, filepath.Join(tree, "bin"))
}

func TestTheUnpackedDebDoesTheMainJob(t *testing.T) {
	unpack, dir := need(t, "dpkg-deb"), t.TempDir()
	must(t, exec.Command(unpack, "--extract", dist(t, "*.deb"), dir))
	doTheMainJob(t, filepath.Join(dir, "usr", "bin"))
}

func TestGoInstallFromAGitURLDoesTheMainJob(t *testing.T) {
	const module = "github.com/approvald/approvald"
	git, dir := need(t, "git"), t.TempDir()
	repo, bin := filepath.Join(dir, "repo.git"), filepath.Join(dir, "bin")
	write(t, filepath.Join(dir, "gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[url \"file://"+repo+"\"]\ninsteadOf = https://"+module+"\n", 0o600)
	env := append(os.Environ(), "GIT_CONFIG_GLOBAL="+filepath.Join(dir, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file")
	for _, args := range [][]string{{"init", "-q"}, {"add", "-A"}, {"commit", "-qm", "Release"}, {"tag", "v0.1.0"}} {
		cmd := exec.Command(git, append([]string{"--git-dir", repo, "--work-tree", teststack.Root(t)}, args...)...)
		cmd.Dir, cmd.Env = teststack.Root(t), env
		must(t, cmd)
	}

	// The dependencies come from this machine's module cache, which `make dist` has filled.
	// With that build's flags, little is compiled again.
	dist(t, "bin")
	// `go install` also reads the go.mod of modules that a build has no need of.
	graph := exec.Command("go", "mod", "graph")
	graph.Dir, graph.Env = teststack.Root(t), append(os.Environ(), "GOWORK=off")
	must(t, graph)
	downloads := filepath.Join(strings.TrimSpace(must(t, exec.Command("go", "env", "GOMODCACHE"))), "cache", "download")
	// SQLite's directory is part of its key in the build cache, so this one keeps its name from run to run.
	modules := inRepo(t, "bin", "_modules")
	require.NoError(t, os.RemoveAll(modules))
	defer os.RemoveAll(modules)
	install := exec.Command("go", "install", "-modcacherw", "-trimpath", "-tags", "sqlite_omit_load_extension,netgo,osusergo", "-ldflags=-s -w",
		module+"/cmd/...@v0.1.0", module+"/services/...@v0.1.0")
	install.Dir = dir
	install.Env = slices.Concat(env, []string{
		"GOBIN=" + bin, "GOMODCACHE=" + modules, "GOPROXY=file://" + downloads,
		"GONOPROXY=" + module, "GOSUMDB=off", "GOFLAGS=", "GOWORK=off",
		// Go indexes a module by its directory, and would take the imports of v0.1.0 from an earlier run.
		"GODEBUG=goindex=0",
	})
	must(t, install)

	installed, err := os.ReadDir(bin)
	require.NoError(t, err)
	assert.Len(t, installed, len(programs))
	assert.Contains(t, must(t, exec.Command(filepath.Join(bin, "approvald"), "--version")), "v0.1.0")
	doTheMainJob(t, bin)
}
