package lifecycle

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const twoReviewers = `
channels: {telegram: {}}
reviewers:
  ana: {accounts: {telegram: 1}}
  ben: {devices: ben-phone, accounts: {telegram: 2}}
routes: [{match: {agents: [billing, npm_publishing]}, reviewers: [ana, ben], channels: telegram}]
`

func TestANameThatAClientChoseCannotPassForAReviewers(t *testing.T) {
	f := newFixture(t)
	f.configure(twoReviewers)
	stranger := connection("laptop")
	stranger.Name = "ana"
	approval := f.ask(stranger, command("ls"))
	assert.Equal(t, "client “ana”", approval.Presentation.RequesterName)
	response, err := f.answer(stranger, approval, allowOnce)
	require.NoError(t, err)
	assert.Equal(t, "client “ana”", response.Approval.Outcome.Resolver.Name)
}

func TestAReviewersDeviceCannotAnswerInAnothersName(t *testing.T) {
	f := newFixture(t)
	f.configure(twoReviewers)
	approval := f.ask(agentToken("billing"), command("ls"))
	_, err := f.Resolve(connection("ben-phone"), &pb.ResolveApprovalRequest{
		Id: approval.Id, Kind: approval.Kind, Decision: allowOnce, Sender: &pb.ChatSender{Channel: "telegram", SenderId: "1"},
	})
	require.NoError(t, err)
	resolver := f.get(approval.Id).Outcome.Resolver
	assert.Equal(t, []string{"ben", "ben-phone", "page"}, []string{resolver.Name, resolver.Id, resolver.Surface})
}

func TestAnAgentWhoseIDLooksLikeASecretKeepsItsRoute(t *testing.T) {
	f := newFixture(t)
	f.configure(twoReviewers)
	approval := f.ask(agentToken("npm_publishing"), command("ls"))
	assert.Equal(t, "npm_publishing", approval.Presentation.AgentId)
	assert.Equal(t, "npm_publishing", approval.Presentation.RequesterName)
	assert.Empty(t, f.listed(connection("laptop")))
}

func TestEachChatSenderHasPrefixesOfTheirOwn(t *testing.T) {
	f := newFixture(t)
	f.configure(twoReviewers)
	find := func(sender string) *pb.Approval {
		response, err := f.Get(t.Context(), channelToken("telegram"), &pb.GetApprovalRequest{Id: "job", MatchPrefix: true, Sender: &pb.ChatSender{SenderId: sender}})
		require.NoError(t, err)
		return response.Approval
	}
	f.ask(agentToken("billing"), command("ls"), withID("job-1"))
	f.decide(find("1"), deny)
	f.ask(agentToken("billing"), command("ls"), withID("job-2"))
	_, err := f.Get(t.Context(), channelToken("telegram"), &pb.GetApprovalRequest{Id: "job", MatchPrefix: true, Sender: &pb.ChatSender{SenderId: "2"}})
	assert.ErrorIs(t, err, errCouldBeEarlier)
	assert.Equal(t, "job-1", find("1").Id)
}
