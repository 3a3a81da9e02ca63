package qq_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/fakeqq"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	ana, ben, ops = "OPENID_A", "OPENID_B", "GROUP_OPS"

	allowOnce, allowAlways, deny, openPage = "允许一次", "始终允许", "拒绝", "查看详情"

	asking, allowed, denied = "需要审批", "已允许", "已拒绝"

	pageHost = "approvals.example.com"
)

var anasChat, bensChat, opsChat = fakeqq.Private(ana), fakeqq.Private(ben), fakeqq.Group(ops)

const onlyAna = `
channels: {qq: {}}
reviewers: {ana: {accounts: {qq: [OPENID_A]}}}
routes: [{reviewers: [ana], channels: [qq]}]
`

const anaAndBen = `
channels: {qq: {}}
reviewers: {ana: {accounts: {qq: [OPENID_A]}}, ben: {accounts: {qq: [OPENID_B]}}}
routes: [{reviewers: [ana, ben], channels: [qq]}]
`

// world is the real approvald and the real worker, with a fake QQ.
type world struct {
	*teststack.Stack
	t      *testing.T
	qq     *fakeqq.Server
	worker *teststack.Process
	agent  *sdk.Client
}

type setup struct {
	// config defaults to onlyAna.
	config string
	// policy defaults to a bot that has the page's domain registered.
	policy *fakeqq.Policy
	env    []string
}

// run plays a scenario, and then checks that every card has had its follow-up.
func run(t *testing.T, s setup, scenario func(*world)) {
	t.Parallel()
	w := &world{t: t, qq: fakeqq.Start(t)}
	w.qq.SetPolicy(*cmp.Or(s.policy, &fakeqq.Policy{Domains: []string{pageHost}}))
	w.Stack = teststack.New(t, teststack.Options{Config: cmp.Or(s.config, onlyAna), Env: []string{"APPROVALD_PUBLIC_URL=https://" + pageHost}})
	w.agent = w.Client("agent")
	w.worker = w.startWorker(s.env...)
	w.qq.WaitOnline()
	scenario(w)
	w.checkFollowUps()
	for _, secret := range []string{fakeqq.Secret, fakeqq.SceneToken, "fake-access-token", w.Token("channel-qq")} {
		assert.NotContains(t, w.worker.Logs()+w.Approvald.Logs()+w.qq.Transcript(), secret)
	}
}

func (w *world) startWorker(env ...string) *teststack.Process {
	return w.StartProcess("approval-qq", append(w.qq.Env(), env...))
}

func (w *world) request(client *sdk.Client, request *pb.RequestApprovalRequest) *pb.Approval {
	w.t.Helper()
	request.Id = cmp.Or(request.Id, sdk.NewID())
	var response *pb.RequestApprovalResponse
	teststack.Await(w.t, "approvald to take a request", func() bool {
		var err error
		if response, err = client.Approvals().RequestApproval(w.t.Context(), request); !sdk.IsUnreachable(err) {
			require.NoError(w.t, err)
		}
		return err == nil
	})
	return response.GetApproval()
}

func shell(command string) *pb.Action {
	return &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: command, Cwd: "/srv/app"}}}
}

func (w *world) ask(command string) *pb.Approval {
	w.t.Helper()
	return w.request(w.agent, &pb.RequestApprovalRequest{Action: shell(command), UseGrants: true, Timeout: durationpb.New(time.Hour)})
}

// card waits for an approval's card.
func (w *world) card(chat fakeqq.Chat, approval *pb.Approval) fakeqq.Message {
	w.t.Helper()
	return w.qq.WaitMessage(chat, asking, approval.GetId())
}

// tap presses a button that is to count.
func (w *world) tap(card fakeqq.Message, user, label string) {
	w.t.Helper()
	w.checkAck(w.qq.Press(card, user, label), fakeqq.AckDone)
}

// checkAck allows for a machine so busy that the worker had to acknowledge before it knew the result.
func (w *world) checkAck(press *fakeqq.Press, code int) {
	w.t.Helper()
	if ack := press.WaitAck(); ack.Code != fakeqq.AckFailed || ack.Took < 2*time.Second {
		assert.Equal(w.t, code, ack.Code)
	}
}

func (w *world) awaitStatus(approval *pb.Approval, status pb.Status) *pb.Outcome {
	w.t.Helper()
	teststack.Await(w.t, "an outcome", func() bool {
		approval = w.Get(approval.GetId())
		return approval.GetStatus() != pb.Status_STATUS_PENDING
	})
	require.Equal(w.t, status, approval.GetStatus())
	return approval.GetOutcome()
}

func (w *world) requirePending(approval *pb.Approval) {
	w.t.Helper()
	require.Equal(w.t, pb.Status_STATUS_PENDING, w.Get(approval.GetId()).GetStatus())
}

// answer waits for the reply to an event that holds every one of parts.
func (w *world) answer(event fakeqq.Event, parts ...string) fakeqq.Message {
	w.t.Helper()
	return w.qq.WaitMatch("the answer "+strings.Join(parts, ", "), func(m fakeqq.Message) bool {
		return m.ReplyTo == event.ID && m.Contains(parts...)
	})
}

func (w *world) count(chat fakeqq.Chat, parts ...string) int {
	return len(slices.DeleteFunc(w.qq.Messages(chat), func(m fakeqq.Message) bool { return !m.Contains(parts...) }))
}

var (
	shownID = regexp.MustCompile(`(?m)^(?:编号|ID)(?:：|: )(\S+)$`)
	marks   = map[pb.Status]string{
		pb.Status_STATUS_ALLOWED: "✅", pb.Status_STATUS_DENIED: "⛔", pb.Status_STATUS_EXPIRED: "⌛", pb.Status_STATUS_CANCELLED: "🚫",
	}
)

func idOf(m fakeqq.Message) string {
	if match := shownID.FindStringSubmatch(m.Text); match != nil {
		return match[1]
	}
	return ""
}

func asks(m fakeqq.Message) bool {
	return strings.HasPrefix(m.Text, "🔔") || strings.HasPrefix(m.Text, "⏰")
}

// checkFollowUps withdraws what is still pending. Each card must then be followed, in its own chat,
// by the outcome that the ledger holds, and no message may ever have claimed another.
func (w *world) checkFollowUps() {
	w.t.Helper()
	admin := w.Client("admin")
	for approval, err := range admin.ListPending(w.t.Context(), nil) {
		require.NoError(w.t, err)
		_, err = admin.Approvals().CancelApproval(w.t.Context(), &pb.CancelApprovalRequest{Id: approval.GetId()})
		require.NoError(w.t, err)
	}
	for i := 0; i < len(w.qq.AllMessages()); i++ {
		message := w.qq.AllMessages()[i]
		id := idOf(message)
		if !asks(message) && id == "" {
			continue
		}
		mark := marks[w.Get(id).GetStatus()]
		if !asks(message) {
			assert.True(w.t, strings.HasPrefix(message.Text, mark), "the ledger says %s, the chat:\n%s", mark, message.Text)
			assert.Empty(w.t, message.Buttons)
			continue
		}
		w.qq.WaitMatch("the follow-up of "+id, func(m fakeqq.Message) bool {
			return m.Index > message.Index && m.Chat == message.Chat && idOf(m) == id && strings.HasPrefix(m.Text, mark)
		})
	}
}
