package delivery_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const voting = `
reviewers: {ana: {accounts: {chat: a1}}, ben: {accounts: {chat: b1}}, cy: {accounts: {chat: c1}}, dee: {accounts: {chat: d1}}}
groups: {sre: [ana, ben], oncall: [ben, cy, dee]}
channels: {chat: {}, chat/ops: {chats: room}}
routes:
  - {reviewers: ["@sre"], channels: chat, approvals: 3, escalate: [{after: 10m, reviewers: ["@oncall"], channels: chat/ops}]}
`

func (w *world) vote(id, sender string) {
	w.Helper()
	_, err := w.Approvals.Resolve(w.as("chat"), &pb.ResolveApprovalRequest{
		Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_ALLOW_ONCE, Sender: &pb.ChatSender{SenderId: sender},
	})
	require.NoError(w, err)
}

func TestCardsCatchUpWithVotesAndEscalationAsksOnlyNewChats(t *testing.T) {
	run(t, func(w *world) {
		w.configure(voting)
		go w.Approvals.RunEscalations(w.Context())
		w.updatesCards = true
		k, ops := w.attach("chat", "w1"), w.attach("chat/ops", "w2")
		w.ask("any", "job")
		posts := k.tasks()
		w.vote("job", "a1")
		for _, post := range posts {
			k.sent(post, post.GetDeliveryId())
		}
		updates := k.tasks()
		require.ElementsMatch(w, []string{"update job a1", "update job b1"}, describe(updates))
		assert.Equal(w, "1 of 3: ana (chat)", updates[0].GetCard().GetProgress())
		assert.Equal(w, "Vote to allow", updates[0].GetCard().GetButtons()[0].GetLabel())

		w.vote("job", "b1")
		k.sent(updates[0], "")
		k.failed(updates[1], &pb.TaskFailure{Permanent: true})
		again := k.drain()
		require.Len(w, again, 1)
		assert.Contains(w, again[0].GetCard().GetFallbackText(), "2 of 3: ana (chat), ben (chat)")

		time.Sleep(10*time.Minute + time.Second)
		assert.ElementsMatch(w, []string{"post job c1", "post job d1"}, describe(k.drain()))
		assert.Equal(w, []string{"post job room"}, describe(ops.drain()))

		w.vote("job", "c1")
		assert.ElementsMatch(w, []string{"finalize job a1", "finalize job b1", "finalize job c1", "finalize job d1"}, describe(k.drain()))
	})
}

func TestAWorkerThatCannotEditIsSentNoUpdate(t *testing.T) {
	run(t, func(w *world) {
		w.configure(voting)
		k := w.attach("chat", "w1")
		w.ask("any", "job")
		k.drain()
		w.vote("job", "a1")
		k.expect()
		assert.Zero(w, w.status("chat").GetBacklog())
	})
}
