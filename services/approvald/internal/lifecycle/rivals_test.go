package lifecycle

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/testdb"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Calls that share a commit are run again if one of them fails, and on PostgreSQL also if one has lost a race.
func TestRivalsInOneCommitHaveOneWinner(t *testing.T) {
	const ids, rivals = 20, 4
	for name, database := range map[string]func(testing.TB) string{"sqlite": func(testing.TB) string { return "" }, "postgres": testdb.New} {
		t.Run(name, func(t *testing.T) {
			f := newFixtureOn(t, database(t))
			// race returns how many calls won for each id. Refusals come in between.
			race := func(call func(id string, rival int) (won bool)) (winners []int) {
				var all sync.WaitGroup
				var won [ids]atomic.Int32
				for i := range ids * rivals {
					all.Go(func() {
						if call(fmt.Sprint("id-", i/rivals), i%rivals) {
							won[i/rivals].Add(1)
						}
						if i%7 == 0 {
							_, err := f.answer(f.admin, &pb.Approval{Id: "unknown"}, deny)
							assert.ErrorIs(t, err, errNotFound)
						}
					})
				}
				all.Wait()
				for i := range won {
					winners = append(winners, int(won[i].Load()))
				}
				return winners
			}
			var standsFor sync.Map
			ask := func(id string, _ int) bool {
				req := request(command("make "+id), withID(id))
				req.AskAgain = true
				response, err := f.Request(t.Context(), f.agent, req)
				if assert.NoError(t, err) {
					standsFor.Store(id, response.Approval)
				}
				return response.GetCreated()
			}
			one, none := slices.Repeat([]int{1}, ids), make([]int, ids)

			require.Equal(t, one, race(ask))
			f.restart()
			require.Equal(t, one, race(ask), "each gets one successor")
			assert.Equal(t, ids, f.pending.count())
			require.Equal(t, one, race(func(id string, rival int) bool {
				successor, _ := standsFor.Load(id)
				response, err := f.answer(f.admin, successor.(*pb.Approval), []pb.Decision{allowOnce, deny}[rival%2])
				if assert.NoError(t, err) {
					assert.Equal(t, id, response.Approval.PredecessorId)
					assert.NotEqual(t, approval.Pending, response.Approval.Status)
				}
				return response.GetApplied()
			}))
			assert.Equal(t, none, race(ask))
			assert.Zero(t, f.pending.count())
			for i := range ids {
				first, err := f.current(t.Context(), fmt.Sprint("id-", i))
				require.NoError(t, err)
				successor, _ := standsFor.Load(first.ID)
				assert.Equal(t, successor.(*pb.Approval).Id, first.SuccessorID)
			}
		})
	}
}

type failingQuerier struct{}

func (failingQuerier) Each(func(ledger.Row) error, string, ...any) error { return assert.AnError }

// On PostgreSQL, a rival's lost race fails the query for grants with which a request is decided again after a reload.
func TestRulesHoldInASecondRunAfterTheFirstFailedToDecide(t *testing.T) {
	f := newFixture(t)
	d, err := f.prepare(t.Context(), f.agent, request(inShop("make clean"), usingGrants))
	require.NoError(t, err)
	f.configure("rules: [{name: no-clean, match: {commands: make clean}, decision: deny}]")
	require.ErrorIs(t, f.Service.decide(failingQuerier{}, d), assert.AnError)

	require.NoError(t, f.Ledger.WriteFor(f.agent, func(tx *ledger.Tx) error {
		_, err := f.open(tx, d)
		return err
	}))
	requireOutcome(t, "denied rule", f.get(d.Record.ID))
}
