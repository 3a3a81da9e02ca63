package durable_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/testdb"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

func refusal(t *testing.T, p *teststack.Process) string {
	t.Helper()
	require.NotZero(t, p.Wait(), "exit status of %s", p)
	return p.Stderr()
}

func accepts(t *testing.T, s *teststack.Stack, token string) bool {
	t.Helper()
	_, err := s.Dial(token).Approvals().GetApproval(t.Context(), &pb.GetApprovalRequest{Id: "none"})
	return sdk.Reason(err) == pb.ErrorReason_ERROR_REASON_NOT_FOUND
}

func requireJournalVerifies(t *testing.T, s *teststack.Stack) (export string) {
	t.Helper()
	dir := t.TempDir()
	export = s.MustCtl("audit", "export")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "export"), []byte(export), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key"), []byte(s.MustCtl("audit", "key")), 0o600))
	s.MustCtl("audit", "verify", filepath.Join(dir, "export"), "--key", filepath.Join(dir, "key"))
	return export
}

func TestAStandbyTakesOverAWaitingRequest(t *testing.T) {
	t.Parallel()
	options := teststack.Options{Database: testdb.New(t)}
	first := teststack.New(t, options)
	second := first.PrepareStandby(options)
	second.Approvald = second.StartProcess("approvald", nil, "serve")
	second.Approvald.AwaitLog("standing by")
	teststack.Await(t, "the standby to listen", func() bool { return second.StartProcess("approvald", nil, "health", "--or-standby").Wait() == 0 })
	_, err := second.Client("admin").Admin().ListTokens(t.Context(), &pb.ListTokensRequest{})
	assert.True(t, sdk.IsUnreachable(err), "%v", err)

	both := []string{"APPROVALD_ADDR=" + teststack.Addrs(second, first)}
	run := first.StartProcess("approvalctl", both, "run", "--durable", "--id", "deploy-7", "--", "echo", "deployed")
	first.AwaitPending(1)
	first.Kill()
	second.AwaitServing(second.Approvald)
	require.Zero(t, first.StartProcess("approvalctl", both, "allow", "deploy-7").Wait())
	require.Zero(t, run.Wait())
	assert.Equal(t, "deployed\n", run.Stdout())
	assert.NotContains(t, requireJournalVerifies(t, second), "service.restored")
	assert.Contains(t, second.MustCtl("history", "--grep", "deployed"), "deploy-7")

	// With its connections cut, the same process comes back by itself.
	testdb.Exec(t, options.Database, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'approvald'`)
	second.Approvald.AwaitLog("no longer active")
	second.AwaitServing(second.Approvald)
	assert.Equal(t, pb.Status_STATUS_ALLOWED, second.Get("deploy-7").GetStatus())

	for file, want := range map[string]string{"key": "is not the key of this ledger", "tokens/edge.token": "the edge token here is not the one in use"} {
		stranger := second.PrepareStandby(options)
		require.NoError(t, os.WriteFile(stranger.State.Path(file), []byte("some-other-secret-of-enough-length"), 0o600))
		assert.Contains(t, refusal(t, stranger.StartProcess("approvald", nil, "serve")), want)
	}
}

func TestALedgerMovesToPostgresAndBackAndIsRestoredThere(t *testing.T) {
	t.Parallel()
	database := []string{settings.DatabaseVariable + "=" + testdb.New(t)}
	s := teststack.New(t, teststack.Options{})
	with := func(name string, args ...string) *teststack.Process { return s.StartProcess(name, database, args...) }
	serveWith := func() {
		s.Approvald = with("approvald", "serve")
		s.AwaitServing(s.Approvald)
	}
	kept, early, late := s.NewAgentToken("kept"), s.NewAgentToken("early"), s.NewAgentToken("late")
	s.Resolve(s.Open(sdk.Command("/srv", "make", "deploy")), pb.Decision_DECISION_ALLOW_ALWAYS, "")
	s.MustCtl("token", "revoke", "early")
	history := s.MustCtl("history", "--json")
	s.Stop()

	assert.Contains(t, refusal(t, with("approvald", "serve")), "ledger copy --to postgres")
	require.Zero(t, with("approvalctl", "ledger", "copy", "--to", "postgres").Wait())
	assert.Contains(t, refusal(t, s.StartProcess("approvald", nil, "serve")), "is in PostgreSQL")
	assert.Contains(t, refusal(t, with("approvalctl", "ledger", "copy", "--to", "postgres")), "is in PostgreSQL already")
	serveWith()
	assert.JSONEq(t, history, s.MustCtl("history", "--json"))
	assert.Contains(t, refusal(t, with("approvalctl", "ledger", "copy", "--to", "sqlite")), "stop all of them first")
	assert.Equal(t, pb.Status_STATUS_ALLOWED, s.Open(sdk.Command("/srv", "make", "deploy")).GetStatus(), "the grant came along")
	s.Resolve(s.Open(sdk.Command("/srv", "make", "test")), pb.Decision_DECISION_ALLOW_ALWAYS, "")
	history = s.MustCtl("history", "--json")
	backup := filepath.Join(t.TempDir(), "backup.tar.gz")
	s.MustCtl("backup", backup)
	s.MustCtl("token", "revoke", "late")
	s.Resolve(s.Open(sdk.Command("/srv", "make", "clean")), pb.Decision_DECISION_DENY, "")
	s.Stop()

	assert.Contains(t, refusal(t, s.Ctl("restore", "--replace", backup)), "is in PostgreSQL")
	require.Zero(t, with("approvalctl", "restore", "--replace", backup).Wait())
	serveWith()
	assert.JSONEq(t, history, s.MustCtl("history", "--json"))
	assert.Equal(t, []bool{true, false, false}, []bool{accepts(t, s, kept), accepts(t, s, early), accepts(t, s, late)})
	s.Stop()

	require.Zero(t, with("approvalctl", "ledger", "copy", "--to", "sqlite").Wait())
	s.Start()
	assert.JSONEq(t, history, s.MustCtl("history", "--json"))
	assert.Equal(t, []bool{true, false, false}, []bool{accepts(t, s, kept), accepts(t, s, early), accepts(t, s, late)})
	assert.Contains(t, requireJournalVerifies(t, s), "service.moved")
	assert.Contains(t, refusal(t, s.PrepareStandby(teststack.Options{Env: database}).StartProcess("approvald", nil, "serve")), "has been copied to SQLite")
}

func TestADatabaseThatHasGoneBackInTimeIsHeld(t *testing.T) {
	t.Parallel()
	options := teststack.Options{Database: testdb.New(t)}
	s := teststack.New(t, options)
	token := s.NewAgentToken("ci")
	s.MustCtl("jobs", "add", "--at", "1h", "--text", "pay the invoice")
	s.MustCtl("token", "revoke", "ci")
	s.Stop()
	// As if the job's time had come, and its run were among what is lost.
	testdb.Exec(t, options.Database, `UPDATE approvald.jobs SET state_json = '{"nextRunTime": "2020-01-01T00:00:00Z"}'`)
	testdb.Exec(t, options.Database, `ALTER TABLE approvald.tokens DISABLE TRIGGER USER; UPDATE approvald.tokens SET revoked_at_ms = 0;
		DELETE FROM approvald.journal WHERE seq >= (SELECT min(seq) FROM approvald.journal WHERE line LIKE '%token.revoked%')`)
	s.Start()
	assert.False(t, accepts(t, s, token))
	assert.Contains(t, s.MustCtl("restore", "--confirm", "--yes"), "ci")
	assert.True(t, accepts(t, s, token))
	teststack.Await(t, "the overdue job to be looked at", func() bool { return s.MustCtl("jobs", "runs") != "" })
	assert.Contains(t, s.MustCtl("jobs", "runs"), "skipped")
}

func TestAMachineThatWasAwayBringsNoReplacedTokenBack(t *testing.T) {
	t.Parallel()
	options := teststack.Options{Database: testdb.New(t)}
	first := teststack.New(t, options)
	away, leaked := first.PrepareStandby(options), first.Token("agent")
	first.Stop()
	require.NoError(t, os.WriteFile(first.State.TokenFile("agent"), []byte("a-replacement-of-enough-length"), 0o600))
	first.Start()
	first.Stop()

	assert.Contains(t, refusal(t, away.StartProcess("approvald", nil, "serve")), "the agent token here is not the one in use")
	assert.Contains(t, refusal(t, away.Ctl("ledger", "copy", "--to", "sqlite")), "the agent token here is not the one in use")
	require.NoError(t, os.Remove(away.State.TokenFile("agent")))
	away.Start()
	assert.False(t, accepts(t, away, leaked))
	assert.True(t, accepts(t, away, away.Token("agent")))
}
