package slackbot

import "github.com/approvald/approvald/sdk/channel"

// phrase is one of the few things that only Slack has to say. The runtime words the rest.
type phrase struct{ english, chinese string }

var (
	denyWithNote = phrase{"Deny with a note…", "拒绝并备注…"}
	noteTitle    = phrase{"Deny with a note", "拒绝并备注"}
	noteLabel    = phrase{"What should the requester know?", "要告诉请求方什么？"}
	denyLabel    = phrase{"Deny", "拒绝"}

	writeAnswer = phrase{"Write an answer…", "填写回答…"}
	answerTitle = phrase{"Answer", "回答"}
	answerLabel = phrase{"Your answer", "你的回答"}
	sendLabel   = phrase{"Send", "发送"}

	cancelLabel   = phrase{"Cancel", "取消"}
	confirmAlways = phrase{"This allows the same request from now on, without asking.", "今后相同的请求将直接获准，不再询问。"}
	fileLabel     = phrase{"File", "文件"}

	formFailed = phrase{
		"Nothing changed: Slack did not open the form. Press the button again.",
		"本次操作无效：Slack 未能打开表单。请再次点击按钮。",
	}
	stillWaiting = phrase{
		"approvald has not confirmed this yet. Look at the card, and send it again if that still waits.",
		"approvald 尚未确认。请查看卡片；如仍在等待，请再次发送。",
	}
	outsider = phrase{
		"Nothing changed: only members of the workspace that installed this app can answer.",
		"本次操作无效：只有安装此应用的工作区的成员才能答复。",
	}
)

func (p phrase) in(language channel.Language) string {
	if language == channel.Chinese {
		return p.chinese
	}
	return p.english
}
