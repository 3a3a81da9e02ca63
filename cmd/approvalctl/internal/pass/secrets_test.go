package pass

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func git(t *testing.T, p *Place, args ...string) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir = p.Dir()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func write(t *testing.T, p *Place, name, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(p.Join(name)), 0o700))
	require.NoError(t, os.WriteFile(p.Join(name), []byte(content), 0o600))
}

func commit(t *testing.T, p *Place, name, content string) {
	write(t, p, name, content)
	git(t, p, "add", name)
	git(t, p, "commit", "-m", "Change")
}

func repository(t *testing.T) *Place {
	p := At(t.TempDir())
	git(t, p, "init")
	commit(t, p, "src/main.go", "package main\n")
	return p
}

func TestACredentialIsKnownByItsKindOfNameOrItsContent(t *testing.T) {
	p := At(t.TempDir())
	write(t, p, "shop-4f3a2b.json", `{"type": "service_account"}`)
	write(t, p, "deploy", "-----BEGIN OPENSSH PRIVATE KEY-----\n"+strings.Repeat("A", 64))
	write(t, p, "src/secrets.go", `const header = "-----BEGIN PRIVATE KEY-----"`)
	for _, name := range []string{
		"service-account.json", "ci/serviceAccountKey.json", "client_secret_12.apps.json", "gcp-key.json", "secrets.prod.yaml", "shop-4f3a2b.json", "deploy",
		"terraform.tfstate.backup", "terraform.tfstate.1700000000.backup", "prod.tfvars.json", "id_rsa.old", "server.key~", ".netrc.bak", "credentials.orig",
	} {
		assert.False(t, passes(p, "cat '"+name+"'"), name)
	}
	for _, name := range []string{".env.example", "src/secrets.go", "secrets.example.yaml", "package.json", "monkey.json", "k8s/serviceaccount.yaml", "id_rsa.pub", "main.tf.bak"} {
		assert.True(t, passes(p, "cat "+name), name)
	}
}

func TestGitDoesNotPassWhereItWouldShowACredential(t *testing.T) {
	p := repository(t)
	commit(t, p, "src/.env", "A=1\n")
	commit(t, p, "src/main.go", "package main // reads a/.env/b\n")
	blob := git(t, p, "rev-parse", "HEAD:src/.env")
	for _, command := range []string{"git show HEAD~1", "git log -p", "git log --oneline --unified=1", "git diff HEAD~2", "git show --stat -p HEAD~1", "git show " + blob, "git show -s " + blob,
		"git show HEAD:src/main.go HEAD~1",
	} {
		assert.False(t, passes(At(p.Join("src")), command), command)
	}
	for _, command := range []string{
		"git show", "git show --stat HEAD~1", "git log", "git log -p -1 --graph --oneline", "git diff", "git diff --exit-code HEAD~1..HEAD", "git diff HEAD~2 -- src/main.go",
		"git show HEAD:src/main.go", "git status",
	} {
		assert.True(t, passes(p, command), command)
	}
	write(t, p, "src/.env", "A=2\n")
	assert.False(t, passes(p, "git diff"))

	git(t, p, "remote", "add", "origin", "https://example.com/a.git")
	assert.True(t, passes(p, "git remote -v"))
	git(t, p, "remote", "set-url", "origin", "https://ci:secret@example.com/a.git")
	assert.False(t, passes(p, "git remote -v"))
}

func TestGitDoesNotPassWhereItWouldStartAProgram(t *testing.T) {
	p := repository(t)
	for _, key := range []string{"core.fsmonitor", "core.pager", "pager.status", "diff.external", "diff.x.textconv", "filter.x.clean", "gpg.program"} {
		git(t, p, "config", key, "touch ran")
		assert.False(t, passes(p, "git status"), key)
		assert.False(t, passes(p, "git diff"), key)
		git(t, p, "config", "--unset", key)
	}
	assert.NoFileExists(t, p.Join("ran"))
	git(t, p, "config", "core.fsmonitor", "false")
	require.True(t, passes(p, "git status"))

	git(t, p, "init", "inner")
	inner := At(p.Join("inner"))
	commit(t, inner, "a", "")
	git(t, p, "add", "inner")
	require.True(t, passes(p, "git status"))
	write(t, inner, ".git/hooks/post-index-change", "")
	assert.False(t, passes(p, "git status"), "a submodule's hook")
}

func TestTheProjectsRootDecidesWhatIsOrdinary(t *testing.T) {
	top := repository(t).Dir()
	at := func(dir string, stated ...string) *Place {
		p := At(dir)
		p.SetRoot(stated...)
		return p
	}
	assert.True(t, at(top+"/src").Ordinary("../README.md"))
	assert.False(t, at(top+"/src", top+"/src").Ordinary("../README.md"), "the agent's own word counts first")
	assert.False(t, at(t.TempDir(), top).Ordinary("x"), "moving elsewhere makes no project")
	for _, dir := range []string{top, top + "/.claude/worktrees/fix"} {
		assert.True(t, at(dir, top).Ordinary(top+"/.claude/worktrees/fix/src/main.go"))
		for _, path := range []string{"/.claude/worktrees/fix/.claude/settings.json", "/.claude/worktrees/fix/.git", "/.claude/worktrees/x", "/.git/worktrees/fix/config"} {
			assert.False(t, at(dir, top).Ordinary(top+path), path)
		}
	}
	assert.False(t, at(top+"/.git/hooks").Ordinary("pre-push"))
	t.Setenv("HOME", top)
	assert.False(t, at(top+"/src").Ordinary("../.bashrc"))
}
