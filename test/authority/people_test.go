package authority

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

func (w *world) person(name string) *pb.Reviewer {
	response, err := w.Client("admin").Admin().GetReviewer(w.t.Context(), &pb.GetReviewerRequest{Name: name})
	require.NoError(w.t, err)
	return response.GetReviewer()
}

func (w *world) token(name string, flags ...string) *sdk.Client {
	return w.Dial(strings.TrimSpace(w.MustCtl(append([]string{"token", "create", name}, flags...)...)))
}

func kinds(holdings []*pb.Holding) (names []string) {
	for _, held := range holdings {
		names = append(names, words.Of(held.GetKind()))
	}
	return names
}

func works(t *testing.T, client *sdk.Client) bool {
	_, err := pb.NewDeviceServiceClient(client.Conn()).WhoAmI(t.Context(), &pb.WhoAmIRequest{})
	return err == nil
}

func TestARemovalEndsWhatItsDryRunListsAndOutlastsARestore(t *testing.T) {
	const config = `
channels: {telegram: {}}
reviewers: {ana: {email: ana@example.com, accounts: {telegram: "9"}}}
groups: {sre: [ana, ben, cy]}
routes: [{match: {agents: release}, reviewers: ["@sre"], approvals: 2}, {reviewers: ["@sre"], channels: telegram}]
`
	w := start(t, config)
	browser, _, _ := w.browser("ana"), w.browser("ben"), w.browser("cy")
	w.chat("ana", "1")
	open := w.invite("ANA@example.com")
	pipeline, own := w.token("pipeline", "--owner", "Ana@Example.com"), w.token("laptop", "--role", "reviewer", "--owner", "ana")
	w.always(own, w.ask("make"), nil, nil)
	asked, release := w.askAs(pipeline, sdk.Command("/", "deploy")), w.askAs(w.token("release"), sdk.Command("/", "ship"))
	_, err := own.Approvals().ResolveApproval(t.Context(), &pb.ResolveApprovalRequest{Id: release.GetId(), Kind: release.GetKind(), Decision: pb.Decision_DECISION_ALLOW_ONCE})
	require.NoError(t, err)
	backup := filepath.Join(t.TempDir(), "backup.tar.gz")
	w.MustCtl("backup", backup)

	admin, journal := w.Client("admin").Admin(), w.MustCtl("audit", "list")
	planned, err := admin.RemoveReviewer(t.Context(), &pb.RemoveReviewerRequest{Name: "Ana", DryRun: true})
	require.NoError(t, err)
	assert.Equal(t, strings.Fields("device chat-account chat-account token token invite grant vote request"), kinds(planned.GetEnded()))
	assert.Regexp(t, `(?s)would end:.*group .*sre.*pipeline \(agent\).*Nothing was changed`, w.MustCtl("reviewers", "remove", "ana", "--dry-run"))
	assert.Equal(t, journal, w.MustCtl("audit", "list"))
	assert.Len(t, sees(browser), 2)

	done, err := admin.RemoveReviewer(t.Context(), &pb.RemoveReviewerRequest{Name: "ana"})
	require.NoError(t, err)
	assert.True(t, proto.Equal(planned, done), "%v\n%v", planned, done)
	assert.Equal(t, 4001, browser.CloseCode())
	assert.Equal(t, "cancelled run-aborted", w.outcome(asked))
	assert.Equal(t, "pending", w.outcome(release))
	assert.Empty(t, w.Get(release.GetId()).GetQuorum().GetVotes())
	for _, entry := range []string{"reviewer.removed", "device.removed", "token.revoked", "grant.revoked"} {
		assert.Contains(t, w.MustCtl("audit", "list"), entry)
	}
	staysOut := func() {
		ana := w.person("ana")
		assert.Empty(t, ana.GetHoldings())
		assert.Empty(t, ana.GetGroups())
		assert.True(t, ana.GetRemoval().GetStillConfigured())
		assert.False(t, works(t, own) || works(t, pipeline))
		approval := w.ask("make")
		assert.False(t, granted(approval))
		for _, sender := range []string{"1", "9"} {
			_, err := w.Client("channel-telegram").Approvals().GetApproval(t.Context(), &pb.GetApprovalRequest{Id: approval.GetId(), Sender: &pb.ChatSender{SenderId: sender}})
			assert.Equal(t, pb.ErrorReason_ERROR_REASON_NOT_A_REVIEWER, sdk.Reason(err))
		}
		w.front().AwaitReady()
		w.front().Open(gatewaytest.Page(gatewaytest.NewDevice(), w.front().URL, map[string]string{"bootstrapToken": open})).Refused()
		assert.NotZero(t, w.Ctl("token", "create", "again", "--owner", "ana").Wait())
	}
	staysOut()
	w.Stop()
	w.MustCtl("restore", "--replace", backup)
	w.Start()
	staysOut()

	w.invite("ana")
	assert.Equal(t, []string{"chat-account", "invite"}, kinds(w.person("ana").GetHoldings()))
	assert.Contains(t, w.MustCtl("audit", "list"), "reviewer.reinstated")
}

func TestOneHumanCannotBeTwoPeople(t *testing.T) {
	w := start(t, "")
	w.token("pipeline", "--owner", "Ana@Example.com")
	w.browser("ana@EXAMPLE.com")
	assert.Equal(t, []string{"device", "token"}, kinds(w.person("ANA@example.com").GetHoldings()))
	const joined = "reviewers: {ana: {email: ana@example.com}}\nroutes: [{reviewers: [ana, ben], independent: true}]"
	w.Reload(joined)
	assert.Contains(t, w.Approvald.Logs(), "is already a person with credentials")

	w.MustCtl("reviewers", "remove", "ana@example.com")
	w.MustCtl("reviewers", "reinstate", "ana@example.com")
	w.Reload(joined)
	asked, err := w.Client("agent").Approvals().RequestApproval(t.Context(), &pb.RequestApprovalRequest{
		Action: sdk.Command("/", "deploy"), Initiator: "Ana@example.com", Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	})
	require.NoError(t, err)
	_, err = w.token("laptop", "--role", "reviewer", "--owner", "ana").Approvals().ResolveApproval(t.Context(),
		&pb.ResolveApprovalRequest{Id: asked.GetApproval().GetId(), Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ONCE})
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_CANNOT_ALLOW, sdk.Reason(err), "the initiator's address is ana")
}

func TestAnAuditorsBrowserReadsEverythingAndAnswersNothing(t *testing.T) {
	w := start(t, onlyAna)
	code := strings.TrimSpace(w.MustCtl("invite", "ana", "--auditor"))
	_, err := pb.NewChannelServiceClient(w.Client("channel-telegram").Conn()).
		RedeemChatInvite(t.Context(), &pb.RedeemChatInviteRequest{Code: code, Sender: &pb.ChatSender{SenderId: "1"}})
	require.ErrorContains(t, err, "for an auditor")
	browser := w.front().Connect(gatewaytest.Page(gatewaytest.NewDevice(), w.front().URL, map[string]string{"bootstrapToken": code}))
	approval := w.ask("make")
	assert.Equal(t, true, browser.Bridge("DeviceService/WhoAmI", gatewaytest.Params{}).Get("auditor"))
	assert.Equal(t, approval.GetId(), browser.Bridge("ApprovalService/GetApproval", gatewaytest.Params{"id": approval.GetId()}).Str("approval.id"))
	assert.NotEmpty(t, browser.Bridge("AuditService/ListJournal", gatewaytest.Params{}).List("entries"))
	refusal := browser.Fails("approvald.call", gatewaytest.Params{
		"method": "approvald.v1.ApprovalService/ResolveApproval", "request": gatewaytest.Params{"id": approval.GetId(), "kind": "KIND_EXEC", "decision": "DECISION_DENY"},
	})
	assert.Equal(t, "FORBIDDEN", refusal.Code)
}
