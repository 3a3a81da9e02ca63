package channel_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk/channel"
)

func TestWhatIsNoAnswerSettlesNothing(t *testing.T) {
	r := newRig(t, channel.English)
	id := r.ask().Approval.GetId()
	group := channel.Chat{ID: "room", Shared: true}
	for _, c := range []struct {
		chat        channel.Chat
		text, reply string
	}{
		{ana, "/approve", "To answer, send"},
		{ana, "/approve " + id, "To answer, send"},
		{ana, "/approve " + id + " yes", "To answer, send"},
		{ana, "/approve " + id + " allow always", "To answer, send"},
		{ana, "/approve allow-once " + id, "To answer, send"},
		{ana, "/aprove " + id + " allow-once", "/help: show this"},
		{ana, "/approve nothing allow-once", "No approval that you may answer"},
		{ana, "/approve " + strings.Repeat("x", 5000) + " deny", "No approval that you may answer"},
		{ana, "/approve " + id + " deny " + strings.Repeat("x", 2001), "note is over the limit of 2000"},
		{ana, "hello", "/help: show this"},
		{ana, "yes", "press Allow once on its card"},
		{ana, "lgtm thanks", "press Allow once on its card"},
		{ana, "/allow " + id, "press Allow once on its card"},
		{ana, "/deny whatever it is", "Name the request"},
		{ana, "/deny " + id[:1] + " bad idea", "Name the request"},
		{ana, "OKAY-AAAA-AA", "not a live invite code"},
		{ana, "/start", "/help: show this"},
		{ana, "/start AAAA-AAAA-AA", "not a live invite code"},
		{group, "/id", "This chat's id: room"},
	} {
		assert.Contains(t, r.say(channel.Message{Chat: c.chat, SenderID: "a1", Text: c.text}), c.reply, "%.60s", c.text)
	}
	for _, text := range []string{"good morning", "AAAA-AAAA-AA", " "} {
		assert.Empty(t, r.say(channel.Message{Chat: group, SenderID: "a1", Text: text, RepliesTo: "some-other-message"}), "the bot keeps out of a group's talk")
	}
	assert.Equal(t, pb.Status_STATUS_PENDING, r.stack.Get(id).GetStatus())
}

func TestATypedAnswerForgivesCaseSpacingAndAShortID(t *testing.T) {
	r := newRig(t, channel.English)
	id := r.ask().Approval.GetId()
	reply := r.say(channel.Message{Chat: ana, SenderID: "a1", Text: " /Approve\u3000" + strings.ToUpper(id[:6]) + "  Deny  use  an\nupsert "})
	assert.Contains(t, reply, "Recorded. ⛔ Denied by ana (memory)")
	assert.Equal(t, "use  an\nupsert", r.stack.Get(id).GetOutcome().GetNote())

	id = r.ask().Approval.GetId()
	assert.Contains(t, r.say(channel.Message{Chat: ana, SenderID: "a1", Text: "/approve " + id + " allow"}), "Allowed once")
}

func TestAllowAlwaysFromACardMakesTheExactGrant(t *testing.T) {
	r := newRig(t, channel.English)
	card := r.ask()
	require.Contains(t, card.Text(), "covers exactly this request")

	answer := r.inbox.Press(t.Context(), channel.Press{Chat: ana, SenderID: "a1", Data: card.Buttons[1].Data})

	assert.Equal(t, channel.Recorded, answer.Result)
	grants, err := r.stack.Client("admin").Grants().ListGrants(t.Context(), &pb.ListGrantsRequest{})
	require.NoError(t, err)
	require.Len(t, grants.GetGrants(), 1)
	assert.Equal(t, r.stack.Get(card.Approval.GetId()).GetOutcome().GetGrantId(), grants.GetGrants()[0].GetId())
}

func TestAReplyIsTracedByItsButtonsWhenTheCardWasNeverRecorded(t *testing.T) {
	r := newRig(t, channel.English)
	card := r.ask()
	reply := channel.Message{Chat: ana, SenderID: "x1", Text: "/tmp/x is safer", RepliesTo: "unrecorded", RepliesToData: card.Buttons[0].Data}
	assert.Contains(t, r.say(reply), "add your id: x1")

	reply.SenderID = "a1"
	r.say(reply)

	outcome := r.stack.Get(card.Approval.GetId()).GetOutcome()
	assert.Equal(t, pb.Decision_DECISION_DENY, outcome.GetDecision())
	assert.Equal(t, "/tmp/x is safer", outcome.GetNote())
}

func TestACommandButtonRunsAnyCommandButApprove(t *testing.T) {
	r := newRig(t, channel.English)
	id := r.ask().Approval.GetId()
	assert.Equal(t, channel.Invalid, r.inbox.Press(t.Context(), channel.Press{Chat: ana, SenderID: "a1", Data: "c1:/approve " + id + " allow-once"}).Result)
	assert.Equal(t, channel.Handled, r.inbox.Press(t.Context(), channel.Press{Chat: ana, SenderID: "a1", Data: "c1:/id", Event: 7}).Result)
	assert.Contains(t, r.awaitPost("the reply", func(o channel.Outgoing) bool { return o.Answers == 7 }).Card.Text(), "Your id: a1")
	assert.Equal(t, pb.Status_STATUS_PENDING, r.stack.Get(id).GetStatus())
}

func TestChineseCoversCardsAndAnswers(t *testing.T) {
	r := newRig(t, channel.Chinese)
	card := r.ask()
	var labels []string
	for _, button := range card.Buttons {
		labels = append(labels, button.Label)
	}
	assert.Equal(t, []string{"允许一次", "始终允许", "拒绝"}, labels)
	assert.NotContains(t, card.Partial().Text(), "仅适用于")
	assert.Contains(t, card.Minimal().Text(), "编号: "+card.Approval.GetId())
	assert.Contains(t, r.inbox.Press(t.Context(), channel.Press{Chat: ana, SenderID: "a1", Data: card.Buttons[2].Data}).Text, "已记录。⛔ 已拒绝，审批人 ana")
}

func TestAnUnclearCallIsRepeatedAndNeverGuessed(t *testing.T) {
	for name, c := range map[string]struct {
		arrives bool
		losses  int32
		result  channel.Result
		text    string
		status  pb.Status
	}{
		"the reply is lost":   {true, 1, channel.Recorded, "Allowed once by ana", pb.Status_STATUS_ALLOWED},
		"the request is lost": {false, 1, channel.Recorded, "Allowed once by ana", pb.Status_STATUS_ALLOWED},
		"every reply is lost": {true, 9, channel.Unconfirmed, "may or may not count", pb.Status_STATUS_ALLOWED},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			r := newRig(t, channel.English,
				func(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
					if method != pb.ConversationService_HandlePress_FullMethodName || calls.Add(1) > c.losses {
						return invoke(ctx, method, req, reply, conn, opts...)
					}
					if c.arrives {
						assert.NoError(t, invoke(ctx, method, req, reply, conn, opts...))
					}
					return grpcstatus.Error(codes.Unavailable, "connection reset")
				})
			card := r.ask()

			answer := r.inbox.Press(t.Context(), channel.Press{Chat: ana, SenderID: "a1", Data: card.Buttons[0].Data})

			assert.Equal(t, c.result, answer.Result)
			assert.Contains(t, answer.Text, c.text)
			assert.Equal(t, c.status, r.stack.Get(card.Approval.GetId()).GetStatus())
		})
	}
}
