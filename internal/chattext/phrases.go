package chattext

import "fmt"

// Phrase is one thing to say, in each language.
type Phrase struct{ en, zh string }

// Verbatim returns a phrase that is the same in every language.
func Verbatim(text string) Phrase { return Phrase{text, text} }

// Supported reports whether phrases come in that language.
func Supported(language string) bool { return language == "en" || language == "zh" }

// In returns the phrase in a language, or else in English.
func (p Phrase) In(language string) string {
	if language == "zh" {
		return p.zh
	}
	return p.en
}

// Fill is In for a phrase with fmt verbs.
func (p Phrase) Fill(language string, values ...any) string {
	return fmt.Sprintf(p.In(language), values...)
}

// Titles.
var (
	NeedsApproval  = Phrase{"🔔 Approval needed", "🔔 需要审批"}
	StillWaiting   = Phrase{"⏰ Still waiting for an answer", "⏰ 仍在等待审批"}
	AllowedOnce    = Phrase{"✅ Allowed once", "✅ 已允许一次"}
	AllowedAlways  = Phrase{"✅ Allowed always", "✅ 已始终允许"}
	Denied         = Phrase{"⛔ Denied", "⛔ 已拒绝"}
	AllowedByRule  = Phrase{"✅ Allowed by a rule", "✅ 已由规则允许"}
	AllowedByGrant = Phrase{"✅ Allowed by a grant", "✅ 已由授权允许"}
	DeniedByRule   = Phrase{"⛔ Denied by a rule", "⛔ 已由规则拒绝"}
	Guarded        = Phrase{"🛡️ Denied: an agent's call touched approvald itself", "🛡️ 已拒绝：智能体的调用触及 approvald 本身"}
	Malformed      = Phrase{"⛔ Denied: the answer could not be understood", "⛔ 已拒绝：无法识别所给的答复"}
	NoRoute        = Phrase{"⛔ Denied: nobody could be asked", "⛔ 已拒绝：无法联系到审批人"}
	Expired        = Phrase{"⌛ Expired: nobody answered in time", "⌛ 已过期：无人及时答复"}
	Withdrawn      = Phrase{"🚫 Cancelled: the request was withdrawn", "🚫 已取消：请求已撤回"}
	Restarted      = Phrase{"🚫 Cancelled by a restart of approvald", "🚫 已取消：approvald 已重启"}
	SummaryBy      = Phrase{"%s by %s, %s", "%s，审批人 %s，%s"}
	SummaryAt      = Phrase{"%s, %s", "%s，%s"}
)

// Labels.
var (
	Command     = Phrase{"Command", "命令"}
	ReallyRuns  = Phrase{"What really runs", "实际执行"}
	Directory   = Phrase{"Directory", "目录"}
	Environment = Phrase{"Environment", "环境变量"}
	Host        = Phrase{"Host", "主机"}
	Node        = Phrase{"Node", "节点"}
	Claim       = Phrase{"The requester says", "请求方说明"}
	Request     = Phrase{"Request", "请求"}
	Description = Phrase{"Description", "描述"}
	Detail      = Phrase{"Detail", "详情"}
	Plugin      = Phrase{"Plugin", "插件"}
	Tool        = Phrase{"Tool", "工具"}
	Arguments   = Phrase{"Arguments", "参数"}
	Proposal    = Phrase{"Proposal", "提案摘要"}
	Scope       = Phrase{"Scope", "影响范围"}
	Risks       = Phrase{"⚠️ Take care", "⚠️ 注意"}
	Requester   = Phrase{"Asked by", "请求方"}
	Agent       = Phrase{"Agent", "智能体"}
	Expires     = Phrase{"Expires", "过期时间"}
	AnsweredBy  = Phrase{"By", "审批人"}
	SettledAt   = Phrase{"At", "时间"}
	Note        = Phrase{"Note", "备注"}
	Rule        = Phrase{"Rule", "规则"}
	Reason      = Phrase{"Reason", "原因"}
	ID          = Phrase{"ID", "编号"}
)

// What a card adds to the words for its risk flags.
var (
	RiskCritical  = Phrase{"marked critical by the requester", "请求方将其标为严重"}
	RiskSeparator = Phrase{"; ", "；"}
)

// GuardAdvice ends the notice of a call that the built-in rule denied.
var GuardAdvice = Phrase{
	"It did not run, and needs no answer. Check what this agent is doing, and what it has read.",
	"该调用未执行，也无需答复。请检查该智能体正在做什么、读取过什么。",
}

// Buttons, and what a card says about them.
var (
	AllowOnce        = Phrase{"Allow once", "允许一次"}
	AllowAlways      = Phrase{"Allow always", "始终允许"}
	AllowAlwaysShort = Phrase{"Always", "始终允许"}
	Deny             = Phrase{"Deny", "拒绝"}
	Open             = Phrase{"Open", "查看详情"}
	ExactGrant       = Phrase{
		"covers exactly this request from this requester, until it is revoked.",
		"仅适用于该请求方完全相同的请求，撤销前一直有效。",
	}
	RequesterRemembers = Phrase{
		"the requester keeps this answer, and decides what it covers.",
		"由请求方自行保存，适用范围也由其决定。",
	}
	TypeToAnswer = Phrase{"To answer, send", "发送以下命令即可答复"}
	ReplyToDeny  = Phrase{"To deny it and say why, reply to this card.", "如需拒绝并说明原因，请回复此卡片。"}
	SeePending   = Phrase{"Send /pending to see the card again.", "发送 /pending 可再次查看卡片。"}
	Attached     = Phrase{"Cut to fit. Read the whole request in the attached file.", "内容过长，已截断。完整请求见附件。"}
	Shortened    = Phrase{"The request is not shown in full.", "此处未显示完整请求。"}
	Incomplete   = Phrase{
		"This card is cut or altered, so it offers no Allow. Read the whole request on the approval page or with approvalctl.",
		"此卡片内容已截断或改动，因此不提供“允许”。请在审批页面或用 approvalctl 查看完整请求。",
	}
)
