package faults_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

// storageFault stops the ledger from taking writes.
type storageFault struct {
	// cause and remedy are words that every error must hold.
	cause, remedy string
	begin         func() (end func())
}

// survive checks that a fault refuses every change clearly and loses nothing, and that the same process then carries on.
func (w *world) survive(fault storageFault) {
	t, admin := w.t, w.surfaces[0]
	for _, id := range []string{"waiting", "unused", "used"} {
		require.NoError(t, w.ask(id, deploy, time.Hour))
	}
	require.NoError(t, w.allow(admin, "unused"))
	require.NoError(t, w.allow(admin, "used"))
	require.NoError(t, w.consume("used"))
	stream := w.follow(admin, nil)

	end := fault.begin()
	changes := map[string]func() error{
		"request": func() error { return w.ask("refused", deploy, time.Hour) },
		"consume": func() error { return w.consume("unused") },
		"cancel": func() error {
			_, err := w.agent.Approvals().CancelApproval(t.Context(), &pb.CancelApprovalRequest{Id: "waiting"})
			return err
		},
	}
	for _, via := range w.surfaces {
		changes["allow over "+via.Name()] = func() error { return w.allow(via, "waiting") }
	}
	marker := filepath.Join(t.TempDir(), "ran")
	script, doctor := w.Ctl("run", "--timeout", "8s", "--", "touch", marker), w.Ctl("doctor")
	var trying sync.WaitGroup
	for name, change := range changes {
		trying.Go(func() {
			err := change()
			assert.Equal(t, pb.ErrorReason_ERROR_REASON_STORAGE, sdk.Reason(err), "%s: %v", name, err)
			assert.ErrorContains(t, err, fault.cause, name)
			assert.Contains(t, sdk.NextStep(err), fault.remedy, name)
		})
	}
	trying.Wait()
	assert.NotZero(t, script.Wait())
	assert.Contains(t, script.Stderr(), fault.cause)
	assert.NoFileExists(t, marker)
	doctor.Wait()
	assert.Regexp(t, "The ledger takes no changes: .*"+fault.cause, doctor.Stdout())
	assert.Equal(t, pb.Status_STATUS_PENDING, w.Get("waiting").GetStatus())
	assert.Equal(t, pb.Status_STATUS_ALLOWED, w.Get("used").GetStatus(), "reads go on")
	assert.Contains(t, w.Approvald.Logs(), `"level":"error"`)
	assert.Empty(t, stream.seen(), "nothing is announced that was not stored")
	end()

	require.NoError(t, w.allow(admin, "waiting"))
	assert.NoError(t, w.consume("unused"), "the refused consume spent nothing")
	assert.NoError(t, w.consume("waiting"), "the refused cancel withdrew nothing")
	teststack.Await(t, "the subscription to carry on", func() bool { return slices.Contains(stream.seen(), "waiting allowed") })

	w.Kill()
	w.Start()
	for _, id := range []string{"waiting", "unused", "used"} {
		assert.NotNil(t, w.Get(id).GetOutcome().GetConsumeTime(), id)
	}
	_, err := w.Client("admin").Approvals().GetApproval(t.Context(), &pb.GetApprovalRequest{Id: "refused"})
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_NOT_FOUND, sdk.Reason(err))
}

// refuseToStart checks that a start during a fault fails clearly, and leaves the ledger fit for the next.
func (w *world) refuseToStart(fault storageFault) {
	orphan := w.Open(deploy)
	w.Kill()
	end := fault.begin()
	failed := w.StartProcess("approvald", nil, "serve")
	assert.Equal(w.t, 1, failed.Wait(), "a status after which a supervisor tries again")
	assert.Contains(w.t, failed.Stderr(), fault.cause)
	assert.Contains(w.t, failed.Stderr(), fault.remedy)
	end()
	w.Start()
	assert.Equal(w.t, pb.Reason_REASON_GATEWAY_RESTART, w.Get(orphan.GetId()).GetOutcome().GetReason())
}

// lockLedger does what an operator does who leaves a transaction open in the sqlite3 shell.
func (w *world) lockLedger() storageFault {
	return storageFault{cause: "another program has locked the ledger", remedy: "Close whatever else", begin: func() func() {
		db, err := sql.Open("sqlite3", "file:"+w.State.Path("ledger.db")+"?_txlock=immediate")
		require.NoError(w.t, err)
		tx, err := db.Begin()
		require.NoError(w.t, err)
		return func() {
			require.NoError(w.t, tx.Rollback())
			require.NoError(w.t, db.Close())
		}
	}}
}

func TestALockedLedgerRefusesClearlyAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := start(t, teststack.Prepare(t, teststack.Options{}))
	w.survive(w.lockLedger())
}

func TestAStartOnALockedLedgerSaysWhy(t *testing.T) {
	t.Parallel()
	w := start(t, teststack.Prepare(t, teststack.Options{}))
	w.refuseToStart(w.lockLedger())
}

func TestAnAllowThatWaitsOutALockIsJudgedByTheTimeOfItsCommit(t *testing.T) {
	t.Parallel()
	w := start(t, teststack.Prepare(t, teststack.Options{}))
	require.NoError(t, w.ask("job", deploy, time.Second))
	deadline := w.Get("job").GetExpireTime().AsTime()
	unlock, answered := w.lockLedger().begin(), make(chan error)
	go func() { answered <- w.allow(w.surfaces[0], "job") }()
	time.Sleep(time.Until(deadline))
	unlock()
	_ = receive(t, answered) // a storage error, if this machine is too slow to unlock in time
	assert.Equal(t, pb.Status_STATUS_EXPIRED, w.Get("job").GetStatus())
}
