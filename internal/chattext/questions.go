package chattext

import (
	"slices"
	"strings"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// What a card says about a question, its attachments and where it comes from.
var (
	NeedsReply     = Phrase{"❓ A question for you", "❓ 有问题等你回答"}
	Answered       = Phrase{"✅ Answered", "✅ 已回答"}
	NoticeTitle    = Phrase{"💬 Notice", "💬 通知"}
	Sender         = Phrase{"From", "来自"}
	Question       = Phrase{"Question", "问题"}
	Answer         = Phrase{"Answer", "回答"}
	RequestersLink = Phrase{"The requester's link", "请求方提供的链接"}
	Attachment     = Phrase{"Attachment", "附件"}
	Script         = Phrase{"Script", "脚本"}
	NotShown       = Phrase{"Its content is not shown.", "不显示其内容。"}
	ClaimedOrigin  = Phrase{"Says it is", "请求方自称"}
	ClaimedTask    = Phrase{"Says its task is", "请求方自述的任务"}
)

// How to answer a question.
var (
	HowToAnswer  = Phrase{"To answer", "回答方式"}
	OrSend       = Phrase{"Typed answer", "文字回答"}
	TypeToDeny   = Phrase{"To deny, send", "如需拒绝，请发送"}
	PressOne     = Phrase{"Press a choice, or type its number or words.", "点击一个选项，或输入其序号或文字。"}
	PressSeveral = Phrase{"Press each choice and then Send, or type them with commas between.", "逐个点击选项后点击“提交”，或输入各选项并用逗号分隔。"}
	OwnWords     = Phrase{"You may answer in your own words.", "可以用自己的话回答。"}
	TypeAsReply  = Phrase{"Type it as a reply to this card.", "输入时请回复此卡片。"}
	SendPicked   = Phrase{"Send", "提交"}
	Picked       = Phrase{"Press Send to answer with: %s", "点击“提交”即可回答：%s"}
	NonePicked   = Phrase{"Nothing is picked. Press one or more choices, then Send.", "尚未选择。请先点击一个或多个选项，再点击“提交”。"}
	NotAChoice   = Phrase{
		"That is not one of the choices, so nothing changed. Press one, or type its number or words. /deny denies the question.",
		"这不是可选的答案，本次操作无效。请点击选项，或输入其序号或文字；发送 /deny 可拒绝回答。",
	}
	AnswerUsage = Phrase{
		"Nothing changed. To answer a question, use its card, or send /answer with the card's ID and then your answer.",
		"本次操作无效。如需回答问题，请使用其卡片，或发送：/answer 编号 你的回答",
	}
	TakesNoAnswer = Phrase{
		"This request takes no answer but Allow or Deny, so nothing changed.",
		"该请求只能允许或拒绝，本次操作无效。",
	}
)

// Origin gives a requester's claim about itself on one line, as in "Claude Code · shop (main) · 3fa9".
func Origin(claim *approvaldv1.RequesterContext) string {
	place := claim.GetProject()
	if branch := claim.GetBranch(); branch != "" {
		place = strings.TrimSpace(place + " (" + branch + ")")
	}
	parts := []string{claim.GetProgram(), place, claim.GetSessionLabel()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// ShowsOnlyStart reports whether a presentation has just the start of some attachment.
func ShowsOnlyStart(shown *approvaldv1.Presentation) bool {
	return slices.ContainsFunc(shown.GetAttachments(), (*approvaldv1.AttachmentPresentation).GetTruncated)
}
