package channeltest

import (
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func aNoteThatTheAgentCannotTakeIsSaidToBeLost(w *world) {
	w.startWorker()
	_, err := w.admin.Approvals().RequestApproval(w.Context(), &pb.RequestApprovalRequest{
		Id: "job1", IgnoresAllowNote: true,
		Action: &pb.Action{AgentId: "solo", Kind: &pb.Action_Exec{Exec: &pb.ExecAction{Command: "make"}}},
	})
	require.NoError(w, err)
	w.awaitCard(w.ana, "job1", 1)

	w.Say(w.ana.ID, w.ana, "/approve job1 allow-once then stop", nil)

	w.awaitTold(w.ana, w.ana, opening(chattext.Recorded), opening(chattext.NoteNotPassedOn))
}

func aWithdrawnCardSaysWhy(w *world) {
	w.startWorker()
	w.ask("solo", "job1")
	w.awaitCard(w.ana, "job1", 1)

	_, err := w.admin.Approvals().CancelApproval(w.Context(), &pb.CancelApprovalRequest{Id: "job1", Note: "answered at the terminal"})

	require.NoError(w, err)
	w.awaitOutcome(w.ana, "job1", chattext.Withdrawn, "answered at the terminal")
}
