package approvals

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func TestARevocationCancelsARequestThatSharesItsCommit(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		release := f.holdWriter()
		go func() {
			_, err := f.Request(t.Context(), f.agent, request(command("ls"), withID("late")))
			assert.NoError(t, err)
		}()
		synctest.Wait()
		go func() {
			assert.NoError(t, f.Ledger.Write(func(tx *ledger.Tx) error { return f.EndRequester(tx, f.agent.Requester()) }))
		}()
		synctest.Wait()
		release()
		synctest.Wait()
		requireOutcome(t, "cancelled run-aborted", f.get("late"))
		assert.Zero(t, f.pending.count())
	})
}

func TestARequestThatAReloadOvertakesIsNotStranded(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure("routes: [{reviewers: ana}]")
		release := f.holdWriter()
		go func() {
			_, err := f.Request(t.Context(), f.agent, request(command("ls"), withID("late")))
			assert.NoError(t, err)
		}()
		synctest.Wait()
		f.configure("routes: [{reviewers: ben}]")
		release()
		synctest.Wait()
		requireOutcome(t, "denied no-route", f.get("late"))
	})
}
