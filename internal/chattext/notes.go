package chattext

import approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"

// What a reviewer is told about an agent that cannot be given a note with an allow.
var (
	NoteOnlyWithDenial = Phrase{"reaches this agent only with a denial.", "仅在拒绝时才会送达该智能体。"}
	NoteNotPassedOn    = Phrase{"The note did not reach the agent, which takes one only with a denial.", "备注未送达：该智能体仅在被拒绝时接收备注。"}
)

// NoteIgnored reports whether an approval was allowed with a note that its requester cannot pass on.
func NoteIgnored(approval *approvaldv1.Approval) bool {
	return approval.GetStatus() == approvaldv1.Status_STATUS_ALLOWED && approval.GetOutcome().GetNote() != "" &&
		approval.GetPresentation().GetIgnoresAllowNote()
}
