package cli_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

// grant answers the hook's request with allow-always on these terms.
func (w *world) grant(hook hookCall, terms ...string) {
	w.t.Helper()
	w.MustCtl(append([]string{"allow", "--always", w.AwaitPending(1)[0].GetId()}, terms...)...)
	hook.allows()
}

// asks checks that the hook puts its call to a person, who denies it.
func (w *world) asks(hook hookCall) *approvaldv1.Approval {
	w.t.Helper()
	defer hook.denies("denied by admin")
	return w.decide(deny, "")
}

func TestAllowAlwaysOutlivesARestartAndTheLedgerNamesTheGrant(t *testing.T) {
	w := startWatched(t)
	status := func(fields object) hookCall {
		fields["hook_event_name"] = "PermissionRequest"
		hook := w.bash("git status", fields)
		hook.form = "claude-PermissionRequest"
		return hook
	}
	w.grant(status(object{}))
	w.Restart()

	status(object{"session_id": "s2"}).allows()
	last := decode(t, w.MustCtl("history", "--json"), &approvaldv1.ListHistoryResponse{}).GetApprovals()[0].GetOutcome()
	assert.Equal(t, approvaldv1.Reason_REASON_GRANT, last.GetReason())
	assert.Equal(t, w.onlyGrant().GetId(), last.GetGrantId())

	w.watch()
	assert.NotContains(t, w.asks(status(object{"cwd": ""})).GetPresentation().GetDecisions(), allowAlways)
}

func TestAPrefixGrantSparesOneSessionItsCards(t *testing.T) {
	w := startWatched(t)
	const report = "python3 tools/report.py"
	w.grant(w.bash(report+" 0", nil), "--prefix", report, "--session", "--for", "1h")
	for month := range 10 {
		w.bash(fmt.Sprint(report, " --month ", month), nil).allows()
	}
	w.asks(w.bash(report, object{"session_id": "s2"}))
	w.asks(w.bash("python3 -c 'print(1)'", nil))
	w.asks(w.bash(report+"; make", nil))
	w.asks(w.useTool("Bash", object{"command": report, "dangerouslyDisableSandbox": true}, nil))
	w.asks(w.useTool("PowerShell", object{"command": report + ` \; id`}, nil))

	w.MustCtl("grants", "revoke", w.onlyGrant().GetId())
	w.grant(w.bash(report+" 1", nil), "--prefix", report, "--for", "1s")
	teststack.Await(t, "the grant to run out", func() bool { return !strings.Contains(w.MustCtl("grants", "list", "--json"), report) })
	w.asks(w.bash(report+" 1", nil))
}

func TestAGrantHoldsOnlyInItsDirectory(t *testing.T) {
	w := startWatched(t)
	w.grant(w.bash("rm -r build", nil))
	w.bash("rm -r build", nil).allows()
	w.asks(w.bash("rm -r build", object{"cwd": t.TempDir()}))
	w.asks(w.bash("rm -r src", nil))
	w.asks(w.useTool("Bash", object{"command": "rm -r build", "cwd": w.dir}, object{"cwd": t.TempDir()}))
}

func TestAGrantForEditsStaysWithTheProjectsOwnFiles(t *testing.T) {
	w := startWatched(t)
	edit := func(path, text string) hookCall {
		return w.useTool("Edit", object{"file_path": path, "old_string": "a", "new_string": text}, nil)
	}
	w.grant(edit("main.go", "b"))
	edit("main.go", "b").allows()
	w.asks(edit("other.go", "b"))
	w.grant(edit("main.go", "c"), "--tool")
	edit(filepath.Join(w.dir, "new", "other.go"), "d").allows()

	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(w.dir, "out")))
	for _, path := range []string{"../x", "out/x", "~/.bashrc", ".env", ".git/config"} {
		assert.NotContains(t, w.asks(edit(path, "e")).GetPresentation().GetDecisions(), allowAlways, path)
	}
}

func TestNoPrefixGrantAdmitsShellSyntax(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	w := start(t)
	w.MustCtl("allow", "--always", "--prefix", "go test", w.Open(script("go test")).GetId())
	agent := w.Client("agent")
	covered := func(t require.TestingT, text string) bool {
		_, err := agent.Ask(w.t.Context(), sdk.Request{Action: script(text)})
		if err != nil {
			require.ErrorContains(t, err, "no reviewer")
		}
		return err == nil
	}
	words := rapid.SliceOfN(rapid.SampledFrom([]string{" -v", " x", " 'a; b'", ` "c | d"`, ` e\&`, " A=1"}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		head, tail := "go test"+strings.Join(words.Draw(t, "head"), ""), strings.Join(words.Draw(t, "tail"), "")
		require.True(t, covered(t, head+tail))
		form := rapid.SampledFrom([]string{
			"%s;id%s", "%s && id%s", "%s||id%s", "%s | sh%s", "%s & id%s", "%s\nid%s", "%s $(id)%s", "%s `id`%s", `%s "$(id)"%s`, "%s $X%s",
			"%s <(id)%s", "%s >/f%s", "%s 2>>../f%s", "%s <.env%s", "%s <<<$(id)%s", "X=1 %s%s", ">/f %s%s", "(%s%s;id)", "%s *%s", "%s x\r#;id%s",
		}).Draw(t, "syntax")
		require.False(t, covered(t, fmt.Sprintf(form, head, tail)))
	})
}
