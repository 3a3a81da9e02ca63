package view

import (
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// people adds who is behind a request, whose allow it takes, and who has voted.
func (s *Sheet) people(approval *approvaldv1.Approval) {
	s.Text("Belongs to", approval.GetPresentation().GetOwner())
	s.Text("Started by", strings.Join(approval.GetPresentation().GetInitiators(), ", "))
	s.Text("Needs", chattext.Need(approval, "en"))
	if approval.GetStepUp() && approval.GetOutcome() == nil {
		s.Text("To allow", "use a passkey, on the approval page")
	}
	if at := approval.GetEscalateTime(); at != nil {
		s.Text("Escalated", cli.Time(at))
	}
	if !chattext.TakesVotes(approval) {
		return
	}
	s.Add("Votes", cli.Line{cli.Bold(chattext.Progress(approval, "en"))})
	s.Writing("Voted for", words.Answer(chattext.AnswerVotedFor(approval), "\n"))
	for _, vote := range approval.GetQuorum().GetVotes() {
		// An allowed request has the voters' notes as its own.
		if vote.GetNote() != "" && approval.GetStatus() != approvaldv1.Status_STATUS_ALLOWED {
			s.Writing("Vote note", vote.GetPerson()+": "+vote.GetNote())
		}
	}
}

// Waiting is Row for a list of pending requests, with the tally before it if the request takes votes.
func Waiting(approval *approvaldv1.Approval) string {
	if !chattext.TakesVotes(approval) {
		return Row(approval)
	}
	tally := chattext.Tally(approval, "en")
	if voters := chattext.Voters(approval, "en"); voters != "" {
		tally += ": " + chattext.Cut(voters, 40)
	}
	return "[" + tally + "] " + Row(approval)
}

// Voted says that an allow has counted as a vote, and settled nothing.
func Voted(approval *approvaldv1.Approval) cli.Line {
	return cli.Line{cli.Cyan(approval.GetId()), cli.Plain(" has your vote, and is still "), Status(approval), cli.Plain(", " + chattext.Progress(approval, "en"))}
}
