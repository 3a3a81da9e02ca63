//go:build linux

package deploy_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

func refused(t *testing.T, p *teststack.Process, says string) {
	t.Helper()
	assert.NotZero(t, p.Wait())
	assert.Contains(t, p.Stderr(), says)
}

func names(t *testing.T, dir string) (found []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

func TestABackupTakenUnderWritesRestoresOnAnotherMachine(t *testing.T) {
	old, file := teststack.New(t, teststack.Options{}), filepath.Join(t.TempDir(), "saved.tar.gz")
	builder := old.NewAgentToken("builder")
	ask := func(ctx context.Context, client *sdk.Client, argv ...string) (*approvaldv1.Approval, error) {
		resp, err := client.Approvals().RequestApproval(ctx, &approvaldv1.RequestApprovalRequest{
			Action: sdk.Command("/srv", argv...), UseGrants: true, Delivery: &approvaldv1.DeliveryOptions{WaiveRoute: true},
		})
		return resp.GetApproval(), err
	}
	granted, err := ask(t.Context(), old.Dial(builder), "make", "test")
	require.NoError(t, err)
	old.Resolve(granted, approvaldv1.Decision_DECISION_ALLOW_ALWAYS, "any time")
	// Random text does not compress, so the backup takes several messages.
	var large *approvaldv1.Approval
	for range 12 {
		var words []string
		for range 3000 {
			words = append(words, sdk.NewID())
		}
		large = old.Open(sdk.Command("/srv", words...))
	}

	var writer sync.WaitGroup
	writing, stop := context.WithCancel(t.Context())
	client := old.Dial(builder)
	writer.Go(func() {
		for writing.Err() == nil {
			_, err := ask(t.Context(), client, "make", "test")
			assert.NoError(t, err)
		}
	})
	write(t, file, "an earlier backup", 0o644)
	backup := old.Ctl("backup", file)
	backup.Wait()
	stop()
	writer.Wait()
	succeed(t, backup)
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Greater(t, info.Size(), int64(256<<10))
	assert.Equal(t, []string{"saved.tar.gz"}, names(t, filepath.Dir(file)))

	fresh := teststack.Prepare(t, teststack.Options{})
	assert.Contains(t, fresh.MustCtl("restore", "--check", file), "is whole")
	assert.Empty(t, names(t, string(fresh.State)))
	fresh.MustCtl("restore", file)
	fresh.Start()
	fresh.MustCtl("restore", "--confirm", "--yes")
	assert.Equal(t, "any time", fresh.Get(granted.GetId()).GetOutcome().GetNote())
	assert.Equal(t, approvaldv1.Status_STATUS_CANCELLED, fresh.Get(large.GetId()).GetStatus())
	again, err := ask(t.Context(), fresh.Dial(builder), "make", "test")
	require.NoError(t, err, "the token needs the key")
	assert.Equal(t, approvaldv1.Reason_REASON_GRANT, again.GetOutcome().GetReason())
}

func TestRestoreKeepsWhatItReplacesAndRefusesWhatIsNotWhole(t *testing.T) {
	stack, dir := teststack.New(t, teststack.Options{}), t.TempDir()
	stack.NewAgentToken("earlier")
	saved := stack.MustCtl("backup", "-")
	file := filepath.Join(dir, "saved")
	write(t, file, saved, 0o600)
	stack.NewAgentToken("later")

	refused(t, stack.Ctl("restore", "--replace", file), "stop it first")
	// A crash leaves "later" in the journal, which must not be replayed into the restored ledger.
	stack.Kill()
	refused(t, stack.Ctl("restore", file), "--replace")
	before, flipped := names(t, string(stack.State)), []byte(saved)
	flipped[len(flipped)/2] ^= 1
	for _, bad := range []string{"", "not a backup at all", saved[:len(saved)/2], saved[:len(saved)-1], string(flipped), read(t, stack.State.Ledger())} {
		write(t, file, bad, 0o600)
		refused(t, stack.Ctl("restore", "--replace", file), "not a whole backup")
		refused(t, stack.Ctl("restore", "--check", file), "not a whole backup")
	}
	assert.Equal(t, before, names(t, string(stack.State)))

	piped := teststack.Command(t, "approvalctl", stack.Env(), "restore", "--replace", "-")
	piped.Stdin = strings.NewReader(saved)
	succeed(t, teststack.Launch(t, piped))
	stack.Start()
	tokens := stack.MustCtl("token", "list")
	assert.Contains(t, tokens, "earlier")
	assert.NotContains(t, tokens, "later")

	aside, err := filepath.Glob(stack.State.Path("replaced-*"))
	require.NoError(t, err)
	require.Len(t, aside, 1)
	undone := teststack.Prepare(t, teststack.Options{})
	require.NoError(t, os.CopyFS(string(undone.State), os.DirFS(aside[0])))
	undone.Start()
	assert.Contains(t, undone.MustCtl("token", "list"), "later")
}

func TestAFailedBackupLeavesTheEarlierOne(t *testing.T) {
	stack, dir := teststack.New(t, teststack.Options{}), t.TempDir()
	file := filepath.Join(dir, "saved")
	write(t, file, "earlier", 0o600)

	refused(t, stack.StartProcess("approvalctl", []string{"APPROVALD_TOKEN=" + stack.Token("agent")}, "backup", file), "may not call")
	refused(t, stack.Ctl("backup", dir), "not a plain file")
	refused(t, stack.Ctl("backup", stack.State.Ledger()), "approvald is using")
	refused(t, stack.Ctl("backup", stack.State.TokenFile("admin")), "approvald is using")
	refused(t, stack.Ctl("backup", filepath.Join(dir, "missing", "saved")), "choose a directory")
	stack.Stop()
	assert.Equal(t, 69, stack.Ctl("backup", file).Wait())

	assert.Equal(t, "earlier", read(t, file))
	assert.Equal(t, []string{"saved"}, names(t, dir))
}
