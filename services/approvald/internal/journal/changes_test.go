package journal

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func TestWatchersHearOfWhatTheyMayListWithBurstsFolded(t *testing.T) {
	for name, c := range map[string]struct {
		caller *access.Caller
		want   [][]string
	}{
		"auditor":  {&access.Caller{Role: access.Auditor}, [][]string{nil, {"grant"}, {"token", "approval"}}},
		"reviewer": {&access.Caller{Role: access.Operator, Scopes: []string{access.ScopeApprovals}}, [][]string{nil, {"grant"}, {"approval"}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			running, stop := context.WithCancel(t.Context())
			j, ended := &Journal{stopping: running.Done()}, make(chan error)
			var heard [][]string
			go func() {
				ended <- j.WatchChanges(t.Context(), c.caller, func(message *pb.WatchChangesResponse) error {
					heard = append(heard, message.Topics)
					return nil
				})
			}()
			for _, what := range []Type{GrantCreated, TokenCreated, ApprovalRequested, ApprovalAllowed} {
				synctest.Wait()
				j.Changed(what.topic())
			}
			time.Sleep(10 * changesPause)
			stop()
			assert.ErrorIs(t, <-ended, fault.ErrShuttingDown)
			assert.Equal(t, c.want, heard, name)
			assert.Empty(t, j.watchers.all)
		})
	}
}
