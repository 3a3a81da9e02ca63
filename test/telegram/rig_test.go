package telegram_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/faketelegram"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	pending   = approvaldv1.Status_STATUS_PENDING
	allowed   = approvaldv1.Status_STATUS_ALLOWED
	denied    = approvaldv1.Status_STATUS_DENIED
	cancelled = approvaldv1.Status_STATUS_CANCELLED
	allowOnce = approvaldv1.Decision_DECISION_ALLOW_ONCE
	deny      = approvaldv1.Decision_DECISION_DENY

	publicURL = "https://approve.example.com"
	groupID   = -1001234567890
)

// config lists Ana and Ben, but not Eve.
func config(routes string, chats ...string) string {
	return fmt.Sprintf(`
reviewers:
  ana: {accounts: {telegram: 42}}
  ben: {accounts: {telegram: 43}}
channels:
  telegram: {chats: [%s]}
routes: [%s]
`, strings.Join(chats, ", "), routes)
}

const (
	toAna  = "{reviewers: [ana], channels: [telegram]}"
	toBoth = "{reviewers: [ana, ben], channels: [telegram]}"
)

// rig is the real approvald and the real worker, with a fake Telegram. When its test ends, it checks the promises
// that hold after any fault.
type rig struct {
	*teststack.Stack
	t             *testing.T
	telegram      *faketelegram.Server
	ana, ben, eve *faketelegram.User
	worker        *teststack.Process
	workers       []*teststack.Process
	// refusals are the errors of Telegram that the test brings about. Any other is a fault of the worker.
	refusals []string
}

// start returns a rig whose worker is polling. env goes to every process.
func start(t *testing.T, config string, env ...string) *rig {
	r := prepare(t, config, env...)
	r.startWorker()
	r.telegram.WaitPolling()
	return r
}

func prepare(t *testing.T, config string, env ...string) *rig {
	t.Parallel()
	telegram := faketelegram.New(t)
	return &rig{
		Stack: teststack.New(t, teststack.Options{Config: config, Env: append([]string{"APPROVALD_PUBLIC_URL=" + publicURL}, env...)}),
		t:     t, telegram: telegram,
		ana: telegram.User(42, "Ana"), ben: telegram.User(43, "Ben"), eve: telegram.User(666, "Eve"),
		// Edits are made at least once, for instance twice if a tap overtakes its card's receipt.
		refusals: []string{"message is not modified"},
	}
}

func (r *rig) launch(env ...string) *teststack.Process {
	return r.StartProcess("approval-telegram", append(r.telegram.Env(), env...))
}

func (r *rig) startWorker(env ...string) *teststack.Process {
	r.worker = r.launch(env...)
	r.workers = append(r.workers, r.worker)
	r.worker.AwaitLog("attached to approvald")
	return r.worker
}

func (r *rig) expectRefusals(descriptions ...string) {
	r.refusals = append(r.refusals, descriptions...)
}

func (r *rig) inject(fault faketelegram.Fault) (lift func()) {
	r.expectRefusals(fault.Description)
	return r.telegram.Inject(fault)
}

func shell(command string) *approvaldv1.Action {
	return &approvaldv1.Action{Kind: &approvaldv1.Action_Exec{Exec: &approvaldv1.ExecAction{Command: command, Cwd: "/srv/shop"}}}
}

func (r *rig) ask(command string) *approvaldv1.Approval {
	return r.askAs(r.Client("agent"), sdk.NewID(), command, time.Hour)
}

func (r *rig) askAs(agent *sdk.Client, id, command string, timeout time.Duration) *approvaldv1.Approval {
	r.t.Helper()
	resp, err := agent.Approvals().RequestApproval(r.t.Context(), &approvaldv1.RequestApprovalRequest{
		Id: id, Action: shell(command), Timeout: durationpb.New(timeout), UseGrants: true,
	})
	require.NoError(r.t, err)
	require.Equal(r.t, pending, resp.GetApproval().GetStatus())
	return resp.GetApproval()
}

// cardOf waits for the newest card of an approval that has live buttons.
func cardOf(chat *faketelegram.Chat, approval *approvaldv1.Approval) faketelegram.Message {
	return chat.WaitUntil("a card for "+approval.GetId(), func(m faketelegram.Message) bool {
		return m.Live() && idOn(m) == approval.GetId()
	})
}

// idOn returns the approval's id as a card shows it.
func idOn(m faketelegram.Message) string {
	for line := range strings.Lines(m.Text) {
		if id, ok := strings.CutPrefix(line, "ID: "); ok {
			return strings.TrimSpace(id)
		}
	}
	return ""
}

func (r *rig) status(approval *approvaldv1.Approval) approvaldv1.Status {
	r.t.Helper()
	return r.Get(approval.GetId()).GetStatus()
}

func (r *rig) channelStatus() *approvaldv1.ChannelStatus {
	r.t.Helper()
	client := r.Client("admin")
	defer client.Close()
	resp, err := approvaldv1.NewChannelServiceClient(client.Conn()).ListChannels(context.Background(), &approvaldv1.ListChannelsRequest{})
	require.NoError(r.t, err)
	return resp.GetChannels()[0]
}

// awaitQuiet returns once approvald has nothing left to send or edit, and has every receipt.
func (r *rig) awaitQuiet() {
	r.t.Helper()
	teststack.Await(r.t, "an empty backlog", func() bool { return r.channelStatus().GetBacklog() == 0 })
}

// finish checks that every card agrees with the ledger, and so that no settled approval has live buttons.
func (r *rig) finish() {
	r.t.Helper()
	if r.t.Failed() {
		return
	}
	r.awaitQuiet()
	for _, m := range r.telegram.Messages() {
		assert.False(r.t, m.Preview, "link previews are on in %q", m.Text)
		if !m.Live() && m.Edits == 0 {
			continue
		}
		approval := r.Get(idOn(m))
		assert.Equal(r.t, approval.GetStatus() == pending, m.Live(), "buttons of %q", m.Text)
		if m.Live() || !slices.Contains(r.refusals, "MESSAGE_TOO_LONG") {
			assert.True(r.t, strings.HasPrefix(m.Text, chattext.Title(approval).In("en")), "%v is shown as %q", approval.GetStatus(), m.Text)
		}
	}
	for _, call := range r.telegram.Calls("") {
		expected := slices.ContainsFunc(r.refusals, func(part string) bool { return part != "" && strings.Contains(call.Error, part) })
		assert.True(r.t, call.Code == http.StatusOK || expected, "%s was refused: %s", call.Method, call.Error)
	}
	_, secret, _ := strings.Cut(r.telegram.Token, ":")
	for _, process := range append(r.workers, r.Approvald) {
		assert.NotContains(r.t, process.Logs(), secret)
	}
}
