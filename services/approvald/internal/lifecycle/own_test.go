package lifecycle

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func TestAnAgentTokenListsAndFollowsOnlyItsOwnRequests(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		mine, twin, other := agentToken("shop"), agentToken("shop"), agentToken("blog")
		twin.TokenID = "another-token-of-shop"
		first := f.ask(mine, command("make a"), withID("first"))
		f.ask(twin, command("make a"), withID("twin"))
		sub := f.subscribe(mine, &pb.SubscribeApprovalsRequest{Notices: true})
		assert.Equal(t, []string{"first"}, sub.replayed())

		f.decide(f.ask(other, command("make b")), deny)
		f.decide(first, deny)
		f.ask(mine, command("make c"), withID("second"))
		_, err := f.Notify(twin, &pb.NotifyRequest{Text: "done"})
		require.NoError(t, err)
		assert.Equal(t, []string{"first denied", "second pending"}, sub.drain())
		assert.Equal(t, []string{"second"}, f.listed(mine))

		requireOutcome(t, "denied no-route", f.ask(mine, command("make d"), withID("third"), needingRoute))
		for i := range 140 { // more than one step of the search
			f.ask(twin, command("make e"), withID(fmt.Sprint("twin-", i)), needingRoute)
		}
		for _, req := range []*pb.ListHistoryRequest{{}, {PageSize: 1}, {Text: "make"}, {AgentId: "shop", Status: pb.Status_STATUS_DENIED}} {
			assert.ElementsMatch(t, []string{"first", "third"}, f.history(mine, req), req)
		}
		assert.Empty(t, f.history(mine, &pb.ListHistoryRequest{AgentId: "blog"}))
		page, err := f.History(t.Context(), mine, &pb.ListHistoryRequest{Text: "make e", PageSize: 1})
		require.NoError(t, err)
		assert.Empty(t, page.Approvals)
		assert.Empty(t, page.NextPageToken, "it would tell of the other token's records")

		err = f.Subscribe(t.Context(), mine, &pb.SubscribeApprovalsRequest{SessionKey: "main"}, nil)
		requireFault(t, fault.Forbidden, err)
	})
}
