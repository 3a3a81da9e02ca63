package daemon

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestTheJournalNamesThePersonInAChatAndTheWorkerThatSpokeForThem(t *testing.T) {
	state := newState(t)
	write(t, state.DefaultConfig(), "channels: {telegram: {}}\nroutes: [{reviewers: ana, channels: telegram}]\n")
	s := serve(t, Options{State: state})
	worker := s.as("channel-telegram")
	invite, err := s.admin().CreateInvite(s.as("admin"), &pb.CreateInviteRequest{Reviewer: "ana"})
	require.NoError(t, err)
	assert.Equal(t, []string{"invite.redeemed by ana", "reviewer.enrolled by ana"}, s.appends(func() error {
		_, err := pb.NewChannelServiceClient(s.conn).RedeemChatInvite(worker, &pb.RedeemChatInviteRequest{Sender: &pb.ChatSender{SenderId: "42"}, Code: invite.GetCode()})
		return err
	}))

	id := s.mustAsk().GetId()
	assert.Equal(t, []string{"approval.allowed by ana"}, s.appends(func() error {
		_, err := s.api().ResolveApproval(worker, &pb.ResolveApprovalRequest{
			Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ONCE, Sender: &pb.ChatSender{SenderId: "42"},
		})
		return err
	}))
	for _, what := range []string{"invite.redeemed", "reviewer.enrolled", "approval.allowed"} {
		actor := s.entries(what)[0].GetActor()
		assert.Equal(t, []string{"channel", "telegram:42", "telegram", "channel-telegram"}, []string{actor.Kind, actor.Id, actor.Surface, actor.Via}, what)
	}
	assert.NotContains(t, fmt.Sprint(s.entries("")), invite.GetCode())
}
