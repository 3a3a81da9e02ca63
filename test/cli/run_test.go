package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestAnAllowRunsTheCommandExactlyOnce(t *testing.T) {
	w := start(t)
	// Asking must not need the admin token.
	admin := filepath.Join(w.dir, "admin.token")
	require.NoError(t, os.Rename(w.State.TokenFile("admin"), admin))
	var rivals []*teststack.Process
	for range 3 {
		rivals = append(rivals, w.gate("--id", "gc"))
		rivals[len(rivals)-1].AwaitLog("approve/gc")
	}
	assert.Zero(t, w.runs())

	ends(t, w.ctl([]string{"APPROVALD_TOKEN_FILE=" + admin}, "allow", "gc"), 0, "gc allowed once")
	assert.ElementsMatch(t, []int{0, 77, 77}, []int{rivals[0].Wait(), rivals[1].Wait(), rivals[2].Wait()})
	assert.NotZero(t, w.gate("--id", "gc").Wait())
	assert.Equal(t, 1, w.runs())
}

func TestEveryRefusalHasItsExitStatusAndLeavesTheCommandUnrun(t *testing.T) {
	w := start(t)

	run := w.gate()
	w.MustCtl("deny", w.AwaitPending(1)[0].GetId(), "--note", "use an upsert")
	ends(t, run, 77, "denied by admin: use an upsert")

	run = w.gate()
	w.MustCtl("cancel", w.AwaitPending(1)[0].GetId())
	ends(t, run, 75, "cancelled")

	ends(t, w.gate("--timeout", "200ms"), 75, "expired")
	ends(t, w.gate("--require-route", "--id", "alone"), 75, "no reviewer could be reached", "a chat set up")
	assert.Equal(t, approvaldv1.Reason_REASON_NO_ROUTE, w.Get("alone").GetOutcome().GetReason())
	ends(t, w.ctl([]string{"APPROVALD_TOKEN=wrong"}, append([]string{"run"}, marked...)...), 69, "token")

	w.Stop()
	ends(t, w.gate(), 69, "cannot reach approvald", "person who runs approvald")
	assert.Zero(t, w.runs())
}

func TestAServiceThatNeverRanIsUnreachable(t *testing.T) {
	w := prepare(t, teststack.Options{})
	run := w.gate()
	ends(t, run, 69, "person who runs approvald")
	assert.NotContains(t, run.Stderr(), "approvalctl up", "an agent that starts its own approvald can answer itself")
	ends(t, w.Ctl("pending"), 69, "approvalctl up")
	assert.Zero(t, w.runs())
}

func TestMistakesAreRefusedBeforeAnyoneIsAsked(t *testing.T) {
	w := start(t)
	require.NoError(t, os.WriteFile(filepath.Join(w.dir, "notes.txt"), nil, 0o644))
	ends(t, w.ctl(nil, "run", "--", "no-such-program"), 127, "no-such-program")
	ends(t, w.ctl(nil, "run", "--", "./notes.txt"), 126, "notes.txt")
	for says, args := range map[string][]string{
		"COMMAND is missing": {"run"},
		"want a duration":    {"run", "--timeout", "10", "true"},
		"timeout":            {"run", "--timeout", "400d", "true"},
		"id":                 {"run", "--id", "no spaces", "true"},
		"is not set":         {"run", "--env", "UNSET_VARIABLE", "true"},
		"not UTF-8":          {"run", "echo", "\xff"},
		"over the limit":     append([]string{"run", "echo"}, slices.Repeat([]string{strings.Repeat("x", 100_000)}, 2)...),
		"unknown flag":       {"pending", "--all"},
		"unknown command":    {"token", "lsit"},
		"Did you mean":       {"alow"},
		"ID is missing":      {"allow", ""},
		"needs --always":     {"allow", "x", "--for", "1h"},
		"want one of":        {"history", "--status", "pending"},
	} {
		ends(t, w.ctl(nil, args...), 64, says)
	}
	w.AwaitPending(0)
	assert.Empty(t, w.MustCtl("history"))
}

func TestTheCommandGetsStdinItsVariablesAndItsOwnExitStatus(t *testing.T) {
	w := start(t)
	cmd := w.command([]string{"REGION=kept-from-reviewers"}, "run", "-e", "TARGET=staging", "-e", "REGION", "sh", "-c", `cat; echo "$TARGET $REGION"; exit 42`)
	cmd.Stdin = strings.NewReader("piped\n")
	run := teststack.Launch(t, cmd)
	asked := w.AwaitPending(1)[0]
	assert.Equal(t, []string{"REGION", "TARGET"}, asked.GetPresentation().GetExec().GetEnvNames())
	assert.NotContains(t, asked.String(), "kept-from-reviewers")
	w.MustCtl("allow", asked.GetId())

	ends(t, run, 42)
	assert.Equal(t, "piped\nstaging kept-from-reviewers\n", run.Stdout())
	assert.NotContains(t, run.Stderr(), "\x1b")
	assert.NotContains(t, run.Stderr(), "approvalctl allow", "an agent must not be told how to answer itself")
}

func TestSignalsReachTheRunningCommand(t *testing.T) {
	w := start(t)
	run := w.ctl(nil, "run", "--", "sh", "-c", `trap 'exit 9' TERM; echo $((6*7)) ready; while :; do sleep 0.05; done`)
	w.MustCtl("allow", w.AwaitPending(1)[0].GetId())
	run.AwaitLog("42 ready")
	assert.Equal(t, 9, run.Stop())
}

func TestASignalWhileWaitingCancelsForGood(t *testing.T) {
	w := start(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		run := w.gate()
		id := w.AwaitPending(1)[0].GetId()
		run.Signal(signal)
		ends(t, run, 75, "did not run")
		ends(t, w.Ctl("allow", id), 1, "was already cancelled")
	}
	assert.Zero(t, w.runs())
}

func TestRunAsksAgainAfterEachRestart(t *testing.T) {
	w := start(t)
	run := w.gate("--id", "first")
	run.AwaitLog("approve/first")
	w.Restart()
	w.AwaitPending(1)
	w.Kill()
	w.Start()
	third := w.AwaitPending(1)[0].GetId()
	run.AwaitLog("approve/" + third)

	ends(t, w.Ctl("allow", "first"), 1, "approvald restarted")
	assert.Zero(t, w.runs())
	w.MustCtl("allow", third)
	ends(t, run, 0, "Asking again after a restart")
	assert.Equal(t, 1, w.runs())
}
