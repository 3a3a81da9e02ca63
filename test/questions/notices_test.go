package questions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func TestANoticeReachesInboxesThatAskIsJournalledAndIsLimited(t *testing.T) {
	w := start(t, "")
	ends(t, w.ctl("notify", "first"), 0, "nobody was told")
	subscribe := func(notices bool) pb.ApprovalService_SubscribeApprovalsClient {
		stream, err := w.Client("admin").Approvals().SubscribeApprovals(t.Context(), &pb.SubscribeApprovalsRequest{Notices: notices})
		require.NoError(t, err)
		_, err = stream.Recv()
		require.NoError(t, err)
		return stream
	}
	with, without := subscribe(true), subscribe(false)
	ends(t, w.ctl("notify", "Released with "+secret), 0, "")
	told, err := with.Recv()
	require.NoError(t, err)
	assert.Regexp(t, `^Released with \S*\*\*\*$`, told.GetNotice().GetText())
	w.Open(sdk.Question("Ship it?"))
	next, err := without.Recv()
	require.NoError(t, err)
	assert.NotNil(t, next.GetEvent())
	assert.Contains(t, w.MustCtl("audit", "export"), "notice.sent")
	w.assertNotStored(secret)

	agent := w.Client("agent")
	for i := 0; i < 100 && err == nil; i++ {
		_, err = agent.Notify(t.Context(), &pb.NotifyRequest{Text: "again"})
	}
	assert.Equal(t, "notices", sdk.Detail(err, "limit"))
}

func TestANoticeWaitsInTheOutboxAcrossARestart(t *testing.T) {
	w := start(t, `
channels: {telegram: {}}
reviewers: {ana: {accounts: {telegram: 7}}, ben: {accounts: {telegram: 8}}}
routes: [{reviewers: [ana], channels: [telegram]}]`)
	ends(t, w.ctl("notify", "The release is out."), 0, "")
	w.Restart()
	channels := pb.NewChannelServiceClient(w.Client("channel-telegram").Conn())
	stream, err := channels.AttachWorker(t.Context(), &pb.AttachWorkerRequest{WorkerId: "w", Platform: "telegram"})
	require.NoError(t, err)
	var task *pb.Task
	for task == nil {
		message, err := stream.Recv()
		require.NoError(t, err)
		task = message.GetTask()
	}
	assert.Equal(t, pb.TaskStep_TASK_STEP_NOTIFY, task.GetStep())
	assert.Equal(t, "7", task.GetChat().GetId())
	assert.Contains(t, task.GetCard().GetFallbackText(), "The release is out.")
	_, err = channels.ReportTask(t.Context(), &pb.ReportTaskRequest{
		WorkerId: "w", DeliveryId: task.GetDeliveryId(), Step: task.GetStep(), Result: &pb.ReportTaskRequest_Sent{Sent: &pb.Receipt{}},
	})
	require.NoError(t, err)
	listed, err := pb.NewChannelServiceClient(w.Client("admin").Conn()).ListChannels(t.Context(), &pb.ListChannelsRequest{})
	require.NoError(t, err)
	assert.Zero(t, listed.GetChannels()[0].GetBacklog())
}
