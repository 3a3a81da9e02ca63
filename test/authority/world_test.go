// Package authority tests, on the built programs, that nothing outlives the right that it rests on.
package authority

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	anaAndBen = "channels: {telegram: {}}\nroutes: [{reviewers: [ana, ben], channels: telegram}]\n"
	onlyAna   = "channels: {telegram: {}}\nroutes: [{reviewers: ana, channels: telegram}]\n"
	onlyBen   = "channels: {telegram: {}}\nroutes: [{reviewers: ben, channels: telegram}]\n"
)

type world struct {
	*teststack.Stack
	t    *testing.T
	edge *teststack.Edge
}

func start(t *testing.T, config string) *world {
	t.Parallel()
	return &world{Stack: teststack.New(t, teststack.Options{Config: config}), t: t}
}

func (w *world) front() *teststack.Edge {
	if w.edge == nil {
		w.edge = w.StartEdge()
	}
	return w.edge
}

func (w *world) invite(name string) string {
	invite, err := w.Client("admin").Admin().CreateInvite(w.t.Context(), &pb.CreateInviteRequest{Reviewer: name})
	require.NoError(w.t, err)
	return invite.GetCode()
}

// browser signs a new device in on the page, as that reviewer.
func (w *world) browser(name string) *gatewaytest.Client {
	return w.signIn(gatewaytest.NewDevice(), name)
}

func (w *world) signIn(device *gatewaytest.Device, name string) *gatewaytest.Client {
	return w.front().Connect(gatewaytest.Page(device, w.front().URL, map[string]string{"bootstrapToken": w.invite(name)}))
}

// chat enrols a Telegram account as that reviewer.
func (w *world) chat(name, senderID string) *pb.ChatSender {
	sender := &pb.ChatSender{SenderId: senderID}
	_, err := pb.NewChannelServiceClient(w.Client("channel-telegram").Conn()).
		RedeemChatInvite(w.t.Context(), &pb.RedeemChatInviteRequest{Code: w.invite(name), Sender: sender})
	require.NoError(w.t, err)
	return sender
}

func (w *world) ask(argv ...string) *pb.Approval { return w.Open(sdk.Command("/srv", argv...)) }

func (w *world) askAs(client *sdk.Client, action *pb.Action) *pb.Approval {
	response, err := client.Approvals().RequestApproval(w.t.Context(),
		&pb.RequestApprovalRequest{Action: action, UseGrants: true, Delivery: &pb.DeliveryOptions{WaiveRoute: true}})
	require.NoError(w.t, err)
	return response.GetApproval()
}

func (w *world) always(client *sdk.Client, approval *pb.Approval, sender *pb.ChatSender, terms *pb.GrantTerms) {
	response, err := client.Approvals().ResolveApproval(w.t.Context(), &pb.ResolveApprovalRequest{
		Id: approval.GetId(), Kind: approval.GetKind(), Decision: pb.Decision_DECISION_ALLOW_ALWAYS, Sender: sender, Grant: terms,
	})
	require.NoError(w.t, err)
	require.NotEmpty(w.t, response.GetApproval().GetOutcome().GetGrantId())
}

func alwaysOn(browser *gatewaytest.Client, approval *pb.Approval) {
	browser.Bridge("ApprovalService/ResolveApproval", gatewaytest.Params{"id": approval.GetId(), "kind": "KIND_EXEC", "decision": "DECISION_ALLOW_ALWAYS"})
}

// sees returns the ids of the pending approvals that a browser may review.
func sees(browser *gatewaytest.Client) []string {
	return browser.Bridge("ApprovalService/ListApprovals", gatewaytest.Params{}).Each("approvals", "id")
}

func granted(approval *pb.Approval) bool {
	return approval.GetOutcome().GetReason() == pb.Reason_REASON_GRANT
}

// outcome returns an approval's status and reason as they now stand.
func (w *world) outcome(approval *pb.Approval) string {
	now := w.Get(approval.GetId())
	if now.GetOutcome() == nil {
		return words.Of(now.GetStatus())
	}
	return words.Of(now.GetStatus()) + " " + words.Of(now.GetOutcome().GetReason())
}
