package slack_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/fakeslack"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	ops          = "C0OPS"
	denyWithNote = "Deny with a note…"
	writeAnswer  = "Write an answer…"

	pending = pb.Status_STATUS_PENDING
)

// config sends every request to Ana, Ben and the channel. Eve is no reviewer.
const config = `
reviewers:
  ana: {accounts: {slack: U0ANA}}
  ben: {accounts: {slack: U0BEN}}
channels:
  slack: {chats: [C0OPS]}
routes:
  - {reviewers: [ana, ben], channels: [slack]}
`

// world is the real approvald and the real worker, with a fake Slack.
type world struct {
	*teststack.Stack
	t             *testing.T
	slack         *fakeslack.Server
	ana, ben, eve *fakeslack.User
	ops           *fakeslack.Chat
	worker        *teststack.Process
}

func start(t *testing.T, env ...string) *world {
	t.Parallel()
	slack := fakeslack.New(t)
	w := &world{
		Stack: teststack.New(t, teststack.Options{Config: config, Env: []string{"APPROVALD_PUBLIC_URL=https://approve.example.com"}}),
		t:     t, slack: slack, ana: slack.User("U0ANA"), ben: slack.User("U0BEN"), eve: slack.User("U0EVE"), ops: slack.Channel(ops),
	}
	w.worker = w.launch(env...)
	slack.WaitForSocket()
	return w
}

// launch starts a worker, and checks in the end that it has logged nothing with which one could act as the app.
func (w *world) launch(env ...string) *teststack.Process {
	worker := w.StartProcess("approval-slack", append(append(w.slack.Env(), "APPROVALD_LOG_LEVEL=debug"), env...))
	w.t.Cleanup(func() {
		for _, secret := range []string{w.slack.BotToken, w.slack.AppToken, "ticket=", "/respond/"} {
			assert.NotContains(w.t, worker.Logs(), secret)
		}
	})
	return worker
}

func shell(command string) *pb.Action {
	return &pb.Action{Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: command, Cwd: "/srv/shop"}}}
}

// ask returns the id of a new request.
func (w *world) ask(action *pb.Action) string {
	resp, err := w.Client("admin").Approvals().RequestApproval(w.t.Context(), &pb.RequestApprovalRequest{Id: sdk.NewID(), Action: action})
	require.NoError(w.t, err)
	return resp.GetApproval().GetId()
}

func (w *world) outcome(id string) (outcome *pb.Outcome) {
	w.t.Helper()
	teststack.Await(w.t, id+" to be settled", func() bool {
		outcome = w.Get(id).GetOutcome()
		return outcome != nil
	})
	return outcome
}

// awaitIdle waits until every message has been sent and its receipt stored.
func (w *world) awaitIdle() {
	w.t.Helper()
	channels := pb.NewChannelServiceClient(w.Client("admin").Conn())
	teststack.Await(w.t, "the backlog to empty", func() bool {
		resp, err := channels.ListChannels(w.t.Context(), &pb.ListChannelsRequest{})
		return err == nil && resp.GetChannels()[0].GetBacklog() == 0
	})
}
