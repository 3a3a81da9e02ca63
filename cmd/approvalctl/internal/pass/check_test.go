package pass

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/commandline"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// covered judges a line as approvald would, with the requester's word and grants for these prefixes.
func covered(p *Place, text string, prefixes ...string) bool {
	w, _ := p.Check(text)
	action := &approvaldv1.Action{Workspace: w, Kind: &approvaldv1.Action_Exec{Exec: &approvaldv1.ExecAction{Command: text, Cwd: p.Dir()}}}
	return !slices.ContainsFunc(commandline.JudgeAction(action).Parts, func(part commandline.Part) bool {
		return part.NeedsCover() && !slices.ContainsFunc(prefixes, func(prefix string) bool { return part.CoveredBy(strings.Fields(prefix)) })
	})
}

func TestALinkCarriesNoGrantOutOfTheProject(t *testing.T) {
	p := project(t)
	require.NoError(t, os.Symlink(t.TempDir(), p.Join("out")))
	require.NoError(t, os.Symlink(".git/hooks", p.Join("hooks")))
	grants := []string{"go test", "go build", "cat", "grep", "cp", "git checkout"}
	for _, text := range []string{"go test ./... 2>&1 | tail -5", "cd src && go build -o bin/x", "go test > src/log", "cp src/*.go links", "git checkout main"} {
		assert.True(t, covered(p, text, grants...), text)
	}
	for _, text := range []string{
		"go test > out/log", "go test > links/dangling", "go build -o out/x", "go build -o=hooks/pre-push", "cd out && go test", "go test; cat links/notes",
		"cp links/* src", "go test; grep -r x .", "git checkout src/main.go", "go test < links/notes",
	} {
		assert.False(t, covered(p, text, grants...), text)
	}
}

func TestALineOfPlainReadsThatIsAskedAboutNeedsCover(t *testing.T) {
	p := project(t)
	require.True(t, passes(p, "cd src && cat *.go | sort | uniq -c"))
	assert.False(t, covered(p, "cat src/main.go | sort"))
	assert.True(t, covered(p, "cat src/main.go | sort", "cat", "sort"))
}

func TestAPatternIsJudgedByTheFilesThatItFits(t *testing.T) {
	p := project(t)
	assert.True(t, passes(p, "wc -l src/*.go && grep -rn x --include='*.go' src ."+"/src"))
	write(t, p, "src/server.pem", "")
	assert.True(t, passes(p, "grep -rn x --include=*.go src"))
	assert.False(t, passes(p, "grep -rn x --include='*.p*' src"))
	assert.False(t, passes(p, "cat src/s*"))
	write(t, p, "plain/a", "")
	require.True(t, passes(p, "cd plain && sort *"))
	write(t, p, "plain/-ob", "")
	assert.False(t, passes(p, "cd plain && sort *"))
}

func TestGitsOtherReadsShowNoCredential(t *testing.T) {
	p := repository(t)
	commit(t, p, ".env", "PASSWORD=1\n")
	for _, text := range []string{"git grep package", "git grep nowhere", "git cat-file -p HEAD", "git cat-file -p HEAD:src/main.go", "git diff no-such-branch", "git -C src log"} {
		assert.True(t, passes(p, text), text)
	}
	for _, text := range []string{"git grep -h PASS", "git grep -c PASS HEAD", "git cat-file -p HEAD:.env", "git cat-file -p " + git(t, p, "rev-parse", "HEAD:.env")} {
		assert.False(t, passes(p, text), text)
	}
	assert.False(t, covered(p, "git add -A && git diff --cached", "git add"), "the first part changes what the second shows")
}
