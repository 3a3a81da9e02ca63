package chattext

import (
	"strings"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// What is said about a request that several people must allow.
var (
	Votes         = Phrase{"Votes", "票数"}
	Needs         = Phrase{"Needs", "需要"}
	Owner         = Phrase{"Belongs to", "所有者"}
	Initiator     = Phrase{"Started by", "发起人"}
	EscalatedAt   = Phrase{"Escalated", "已升级"}
	VoteToAllow   = Phrase{"Vote to allow", "投票允许"}
	VoteShort     = Phrase{"Vote", "投票允许"}
	VotedAnswer   = Phrase{"The answer voted for", "已有投票的回答"}
	VoteRecorded  = Phrase{"Your vote is recorded, and the request is still waiting. %s", "你的投票已记录，该请求仍在等待。%s"}
	CannotAllow   = Phrase{"Your allow does not count for this request, so nothing changed. You can still deny it. (%s)", "你的允许对该请求无效，本次操作未被记录。你仍可以拒绝。（%s）"}
	ExpiredShort  = Phrase{"⌛ Expired: too few people allowed it in time", "⌛ 已过期：未及时获得足够的票数"}
	WaitsForVotes = Phrase{"🔔 Waiting for more votes", "🔔 等待更多投票"}
	tally         = Phrase{"%d of %d", "%d/%d"}
	tallyBy       = Phrase{"%s: %s", "%s：%s"}
	stillNeeds    = Phrase{"%s; still needs %s", "%s；还需要 %s"}
	fromGroup     = Phrase{"%d from %s", "%[2]s 的 %[1]d 人"}
	differentOnes = Phrase{"%d different people", "%d 位不同的审批人"}
	oneListed     = Phrase{"one of its reviewers", "一位审批人"}
	butNot        = Phrase{"%s, not counting %s", "%s，不含 %s"}
	nameSeparator = Phrase{", ", "、"}
)

// TakesVotes reports whether an approval needs more than one person.
func TakesVotes(approval *approvaldv1.Approval) bool { return approval.GetQuorum().GetNeeded() > 1 }

// Tally gives the count, as in "1 of 2". It is empty unless the approval takes votes.
func Tally(approval *approvaldv1.Approval, language string) string {
	if !TakesVotes(approval) {
		return ""
	}
	return tally.Fill(language, approval.GetQuorum().GetCounted(), approval.GetQuorum().GetNeeded())
}

// Voters names those who have voted and where, as in "ana (page), ben (telegram)".
func Voters(approval *approvaldv1.Approval, language string) string {
	var names []string
	for _, vote := range approval.GetQuorum().GetVotes() {
		if vote.GetPerson() != "" {
			names = append(names, nameAndSurface(vote.GetPerson(), vote.GetSurface()))
		}
	}
	return strings.Join(names, nameSeparator.In(language))
}

// Progress is the tally with who has voted and which groups are awaited, as in "1 of 2: ana (page); still needs 1 from sre".
func Progress(approval *approvaldv1.Approval, language string) string {
	progress := Tally(approval, language)
	if progress == "" {
		return ""
	}
	if voters := Voters(approval, language); voters != "" {
		progress = tallyBy.Fill(language, progress, voters)
	}
	awaited := shares(approval, language, func(group *approvaldv1.GroupQuorum) uint32 { return group.GetNeeded() - group.GetCounted() })
	if awaited != "" && approval.GetOutcome() == nil && approval.GetQuorum().GetCounted() > 0 {
		progress = stillNeeds.Fill(language, progress, awaited)
	}
	return progress
}

// Need says whose allow it takes, as in "2 different people, not counting ana". It is empty without a quorum.
func Need(approval *approvaldv1.Approval, language string) string {
	quorum := approval.GetQuorum()
	if quorum == nil {
		return ""
	}
	need := oneListed.In(language)
	if TakesVotes(approval) {
		need = differentOnes.Fill(language, quorum.GetNeeded())
	}
	if groups := shares(approval, language, (*approvaldv1.GroupQuorum).GetNeeded); groups != "" {
		need += " (" + groups + ")"
	}
	if behind := behind(approval.GetPresentation()); quorum.GetIndependent() && len(behind) > 0 {
		need = butNot.Fill(language, need, strings.Join(behind, nameSeparator.In(language)))
	}
	return need
}

// AnswerVotedFor returns the answer that a pending question's voters agree on, or nil.
func AnswerVotedFor(approval *approvaldv1.Approval) *approvaldv1.Answer {
	if votes := approval.GetQuorum().GetVotes(); len(votes) > 0 && approval.GetOutcome() == nil {
		return votes[0].GetAnswer()
	}
	return nil
}

func behind(shown *approvaldv1.Presentation) (names []string) {
	if shown.GetOwner() != "" {
		names = append(names, shown.GetOwner())
	}
	for _, name := range shown.GetInitiators() {
		if name != shown.GetOwner() {
			names = append(names, name)
		}
	}
	return names
}

func shares(approval *approvaldv1.Approval, language string, count func(*approvaldv1.GroupQuorum) uint32) string {
	var parts []string
	for _, group := range approval.GetQuorum().GetGroups() {
		if count(group) > 0 {
			parts = append(parts, fromGroup.Fill(language, count(group), group.GetGroup()))
		}
	}
	return strings.Join(parts, nameSeparator.In(language))
}
