package pass

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// project has plain sources under src, and credentials beside them.
func project(t *testing.T) *Place {
	dir := t.TempDir()
	t.Setenv("APPROVALD_STATE_DIR", filepath.Join(dir, ".var", "state"))
	for _, name := range []string{"src/main.go", "src/credentials/load.go", ".env", ".env.example", ".var/state/key", ".var/state/sub/x"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	require.NoError(t, os.Mkdir(filepath.Join(dir, "links"), 0o700))
	for link, target := range map[string]string{"links/notes": "../.env", "links/deep": "../.var/state/sub", "links/dangling": "../../outside"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	return At(dir)
}

func TestPlainReadsPass(t *testing.T) {
	p := project(t)
	for _, command := range []string{
		"ls", "ls -la src", "pwd", "cat src/main.go", "cat .env.example src/credentials/load.go", "head -20 src/main.go", "tail -n 5 src/main.go",
		"grep -rnA3 'a|b' src", "grep -r .env src", "rg -n TODO src", "rg --files", "find . -name '*.go' -type f -mtime -1", "sort -u -k2 src/main.go",
		"git status --short", "git --no-pager log --oneline -5", "git diff HEAD~1 -- src", "git diff .", "git branch -a", "git show HEAD:src/main.go",
	} {
		assert.True(t, passes(p, command), command)
	}
	assert.False(t, passes(At(""), "ls"))
}

func TestAReadThatCanRunOrWriteDoesNotPass(t *testing.T) {
	p := project(t)
	for _, command := range []string{
		`find . -exec id {} \;`, "find . -exec id ';'", "find . -delete", "find -- . -delete", "find . -fprint out", "find . -name -delete",
		"git -c core.pager=id log", "git -C .. status", "git -C links/deep status", "git diff --output=x", "git diff --ext-diff", "git log --outp=x", "git branch new",
		"git branch -D main", "git remote remove origin", "git push", "git", "'git status'", "rg --pre id x src", "rg --pre=id x src", "rg -z x src",
		"sort -o out in", "sort -uoout in", "sort --compress-program=id", "tree -o out", "date -s now", "date 01010000", "file -C", "tail -f log",
		"./ls", "/tmp/cat x", "env A=1 ls", "sed -n 1e x", "", "ls -:", "grep --regexp: x",
	} {
		assert.False(t, passes(p, command), command)
	}
}

func TestAReadOfCredentialsDoesNotPass(t *testing.T) {
	p := project(t)
	for _, command := range []string{
		"cat .env", "cat .ENV", "cat src/../.env.local", "cat links/notes", "cat links/deep/../key", "cat .var/state/key", "cat -- .env",
		"cat /home/ana/.ssh/config", "head /home/ana/.aws/credentials", "cat server.pem", "cat /proc/self/environ", "cat /etc/shadow",
		"cat /home/ana/.config/gh/hosts.yml", "cat ~/.netrc", "cat links/n*", "cd links && cat notes", "cat .e*", "git show HEAD:.env", "grep -e x .env", "grep --color x .env", "grep -f .env x",
		"grep -r src", "grep -r x .", "grep -r x .var", "rg --hidden x", "rg -g '*' x", "diff -r src links", "git diff src .var", "wc --files0-from=x",
	} {
		assert.False(t, passes(p, command), command)
	}
	assert.False(t, passes(At(filepath.Join(p.Dir(), ".var/state")), "grep -r x"))
	assert.True(t, p.Readable("src"))
	assert.False(t, p.Readable("."))
}

func TestOnlyTheProjectsOwnFilesAreOrdinary(t *testing.T) {
	p := project(t)
	assert.True(t, p.Ordinary("src/new/file.go"))
	for _, path := range []string{"../x", "new/../../x", "links/dangling", "links/notes", ".git/hooks/pre-push", ".Claude/settings.json", p.Dir() + "2/x"} {
		assert.False(t, p.Ordinary(path), path)
	}
}

func TestNoShellSyntaxCarriesAnotherCommandPastTheHook(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "200"))
	p := At(t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		pick := func(label string, from ...string) string { return rapid.SampledFrom(from).Draw(t, label) }
		read := pick("reader", "cat", "ls -l", "grep -n", "git log", "echo", "wc") + pick("operands", "", " x", " 'a; b' x", ` "c > d"`)
		require.True(t, passes(p, read))
		gap, other := pick("gap", "", " ", "\t"), pick("other", "make", "sh", "reboot")
		require.False(t, passes(p, read+gap+pick("operator", ";", "&", "&&", "||", "|", "|&", "\n", ">", ">>", "&>", " 2>", ">|")+gap+other))
		require.False(t, passes(p, read+" "+fmt.Sprintf(pick("substitution", "$(%s)", "`%s`", `"$(%s)"`, "<(%s)", "$%s", "${%s}", "$((%s))", "{a,%s}"), other)))
		require.False(t, passes(p, pick("assignment", "A=1 ", "PATH=. ", "A= ", "A+=1 ", ">f ")+read))
	})
}

func TestAnOptionsValueIsNotTakenForThePattern(t *testing.T) {
	p := project(t)
	for _, command := range []string{"grep -r --context 3 src", "rg --hidden --context 3 src", "rg --hidden --color never src"} {
		assert.False(t, passes(p, command), command)
	}
	for _, command := range []string{"grep -r --context=3 --color=never x src", "git diff --stat", "git status --porcelain", "git log --decorate"} {
		assert.True(t, passes(p, command), command)
	}
}

func TestAComparisonDoesNotPassThroughLinkedDirectories(t *testing.T) {
	p := project(t)
	require.True(t, passes(p, "diff -r src src"))
	require.NoError(t, os.Symlink(p.Dir(), p.Join("src/up")))
	assert.False(t, passes(p, "diff -r src src"))
	assert.True(t, passes(p, "grep -r x src"), "grep follows no link")
}

func TestGitDoesNotPassInARepositoryMadeOfOrdinaryFiles(t *testing.T) {
	p := project(t)
	git(t, p, "init")
	require.True(t, passes(At(p.Join("src")), "git status"))
	require.NoError(t, os.WriteFile(p.Join("src/HEAD"), nil, 0o600))
	assert.False(t, passes(At(p.Join("src")), "git status"))
	assert.False(t, passes(At(p.Join("src/credentials")), "git log"))
	assert.True(t, passes(p, "git status"))
}

func TestAPathThatAnAgentMayRespellIsNotOrdinary(t *testing.T) {
	p := project(t)
	require.NoError(t, os.Symlink("src/credentials", p.Join("down")))
	for _, path := range []string{
		"down/../../x", "down/../.git/config", "new/../links/notes", "%2egit/config", "@.git/config", ".g\x00it/config", " /etc/x", ".mcp.json ", "file:///etc/x",
	} {
		assert.False(t, p.Ordinary(path), path)
		assert.False(t, p.Readable(path), path)
	}
	for _, path := range []string{"down/load.go", "src/../100% new.txt", "src/@types/x", p.Join("src/main.go")} {
		assert.True(t, p.Ordinary(path), path)
	}
}

func passes(p *Place, text string) bool {
	_, onlyReads := p.Check(text)
	return onlyReads
}
