package lifecycle

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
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

func TestARequestThatAReloadOvertakesGoesToTheNewReviewer(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.configure("routes: [{reviewers: ana}]")
		release := f.holdWriter()
		go func() {
			_, err := f.Request(t.Context(), f.agent, request(command("ls"), withID("late")))
			assert.NoError(t, err)
		}()
		synctest.Wait()
		reloaded, err := config.Parse([]byte("routes: [{reviewers: ben}]"))
		require.NoError(t, err)
		f.config.Store(reloaded)
		release()
		synctest.Wait()
		assert.Equal(t, []string{access.ReviewerKey("ben")}, f.pending.get("late").record().Reviewers)
	})
}
