package chattext

import (
	"fmt"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// The choice that follows Allow always.
var (
	AllowAlwaysMenu = Phrase{"Allow always…", "始终允许…"}
	ShowsChoices    = Phrase{
		"shows the suggested grant and the exact one, and lets you choose.",
		"先显示建议的授权和精确授权，再由你选择。",
	}
	ChooseGrant   = Phrase{"🔑 What should be allowed from now on?", "🔑 今后要允许哪些操作？"}
	ChooseBelow   = Phrase{"Nothing is allowed yet. Choose in the next message.", "尚未允许任何操作。请在下一条消息中选择。"}
	ChoicePrivate = Phrase{"Nothing is allowed yet. The choices go to your private chat with me.", "尚未允许任何操作。选项已私聊发送给你。"}
	ChooseAgain   = Phrase{"That choice was not current, so nothing changed. Read these and choose again.", "该选项已失效，本次操作无效。请阅读后重新选择。"}
	NoSuggestion  = Phrase{"approvald has no wider grant to suggest for this request.", "approvald 对此请求没有更宽的授权建议。"}
	ThisSession   = Phrase{"This session", "本会话"}
	ThisProject   = Phrase{"This project", "本项目"}
	ExactlyThis   = Phrase{"Exactly this", "仅此请求"}
	SessionShort  = Phrase{"Session", "本会话"}
	ProjectShort  = Phrase{"Project", "本项目"}
	ExactShort    = Phrase{"Exact", "仅此请求"}
	StillAsks     = Phrase{
		"The suggestion leaves out part of this line, so the same line would ask again.",
		"建议的授权未覆盖此命令的全部内容，同一命令仍会再次请求审批。",
	}
)

// The /grants command.
var (
	Grants        = Phrase{"Grants", "授权"}
	GrantsTitle   = Phrase{"🔑 Allowed without asking", "🔑 无需审批即可执行"}
	NoGrants      = Phrase{"There are no grants that you may see.", "没有你可查看的授权。"}
	GrantsPrivate = Phrase{"Others here may not see your grants, so they go to your private chat with me.", "此处的其他人可能无权查看你的授权，已私聊发送给你。"}
	GrantUses     = Phrase{"Uses: %d. To end it: %s", "已使用 %d 次。撤销请发送：%s"}
	RevokeNumber  = Phrase{"Revoke %d", "撤销 %d"}
	Older         = Phrase{"Older", "更早"}
	OlderGrants   = Phrase{"For older grants: %s", "查看更早的授权：%s"}
	GrantRevoked  = Phrase{"Revoked. What grant %s covered needs an answer again.", "已撤销。授权 %s 覆盖的请求将重新需要审批。"}
	GrantWasOver  = Phrase{"Grant %s had already ended.", "授权 %s 此前已失效。"}
	GrantNotFound = Phrase{"No grant that you may see has that id, so nothing changed. Send /grants to see them.", "没有找到你可查看的对应授权，本次操作无效。发送 /grants 可查看授权。"}
	GrantsUsage   = Phrase{"Nothing changed. Send /grants to list grants, or /grants revoke ID to end one.", "本次操作无效。发送 /grants 查看授权，或发送 /grants revoke 编号 撤销授权。"}
)

// Suggested says what taking a request's suggestion means. It is empty if that choice is not on offer.
func Suggested(approval *pb.Approval, sessionOnly bool, language string) string {
	shown := approval.GetPresentation()
	suggestion := shown.GetGrantOffer().GetSuggestion()
	summary := suggestion.GetProjectSummary()
	if sessionOnly {
		summary = suggestion.GetSessionSummary()
	}
	if summary == "" || language != "zh" {
		return summary
	}
	return inChinese(&pb.Grant{
		Kind: approval.GetKind(), RequesterName: shown.GetRequesterName(), Cwd: shown.GetGrantOffer().GetProject(),
		Terms: &pb.GrantTerms{Suggested: true, SessionOnly: sessionOnly},
	}, suggestion.GetSubjects())
}

// Covers says what a grant covers.
func Covers(grant *pb.Grant, language string) string {
	if language == "zh" {
		return inChinese(grant, []string{grant.GetSubject()})
	}
	return grant.GetSummary()
}

// inChinese stands in for approvald's summary, which is English. It leaves out only provisos that narrow a grant.
func inChinese(grant *pb.Grant, subjects []string) string {
	terms := grant.GetTerms()
	var actions []string
	for _, subject := range subjects {
		actions = append(actions, actionInChinese(grant, subject))
	}
	where, session, until := "", "适用于所有会话", "撤销前一直有效"
	if terms.GetSuggested() || terms.GetWholeProject() {
		where = strings.TrimSpace("在项目 "+grant.GetCwd()) + " 及其子目录中"
	} else if grant.GetCwd() != "" {
		where = "在 " + grant.GetCwd() + " 中"
	}
	if terms.GetSessionOnly() {
		session = "仅限发起请求的会话"
	}
	if grant.GetExpireTime() != nil {
		until = "有效期至 " + Time(grant.GetExpireTime())
	}
	return fmt.Sprintf("允许 %s 无需审批即可%s%s，%s，%s。", grant.GetRequesterName(), where, strings.Join(actions, "、"), session, until)
}

func actionInChinese(grant *pb.Grant, subject string) string {
	terms := grant.GetTerms()
	widened := terms.GetSuggested() || terms.GetWholeTool() || terms.GetPrefixLength() > 0
	domain, fetches := strings.CutPrefix(subject, "fetches from ")
	switch exec := grant.GetKind() == pb.Kind_KIND_EXEC; {
	case exec && widened:
		return "运行以“" + subject + "”开头的命令"
	case exec:
		return "原样运行“" + subject + "”"
	case terms.GetSuggested() && subject == "edits in this project":
		return "编辑文件"
	case terms.GetSuggested() && fetches:
		return "访问 " + domain
	case widened:
		return "以任意参数调用“" + subject + "”"
	}
	return "以相同参数调用“" + subject + "”"
}
