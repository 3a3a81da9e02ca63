//go:build linux

package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Another module of the workspace can raise a version, and the tests would then try what no user gets.
func TestTheWorkspaceBuildsTheVersionsThatUsersGet(t *testing.T) {
	modules := func(env ...string) []string {
		list := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}@{{.Version}}{{end}}", "./cmd/...", "./sdk", "./sdk/channel", "./services/...")
		list.Dir, list.Env = inRepo(t), append(os.Environ(), env...)
		var complaints strings.Builder
		list.Stderr = &complaints
		out, err := list.Output()
		assert.NoError(t, err, complaints.String())
		return slices.Compact(slices.Sorted(strings.FieldsSeq(string(out))))
	}
	assert.Equal(t, modules("GOWORK=off"), modules(), "raise the root go.mod: GOWORK=off go get MODULE@VERSION")
}

func TestNoSecretOrBackupCanBeCommittedOrReachAnImage(t *testing.T) {
	git, repo := need(t, "git"), t.TempDir()
	write(t, filepath.Join(repo, ".gitignore"), read(t, inRepo(t, ".gitignore")), 0o644)
	must(t, exec.Command(git, "init", "-q", repo))
	keptFromImage := strings.Split(read(t, inRepo(t, ".dockerignore")), "\n")
	for _, name := range []string{"approvald.tar.gz", "backup.new", "approvals-2026-01-31.json", ".env", "bot.token", "qq.secret", "privkey.pem", "edge.key", "key", "ledger.db-wal"} {
		for _, dir := range []string{".", "deploy", "deploy/config", "services"} {
			check := exec.Command(git, "-C", repo, "-c", "core.excludesFile="+os.DevNull, "check-ignore", filepath.Join(dir, name))
			assert.NoError(t, check.Run(), "git would take %s in %s", name, dir)
		}
		assert.True(t, slices.ContainsFunc(keptFromImage, func(line string) bool {
			pattern, anywhere := strings.CutPrefix(line, "**/")
			matches, _ := filepath.Match(pattern, name)
			return anywhere && matches
		}), "%s would reach the builder", name)
	}
}
