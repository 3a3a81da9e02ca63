package telegram

import "github.com/approvald/approvald/sdk/channel"

// phrase is one of the few things that only Telegram has to say. The runtime words the rest.
type phrase struct{ english, chinese string }

var (
	menuPending = phrase{"Show what is waiting for you", "查看待你审批的请求"}
	menuGrants  = phrase{"List and revoke grants", "查看和撤销授权"}
	menuID      = phrase{"Show your id and this chat's", "查看你和本聊天的 ID"}
	menuHelp    = phrase{"How to answer", "如何答复"}

	notAPerson = phrase{
		"Nothing was done: this was sent anonymously or in a channel's name. Send it again as yourself.",
		"未执行任何操作：此消息以匿名或频道身份发送。请以本人身份重新发送。",
	}
	notOwnWords = phrase{
		"Nothing was done: this was forwarded, or written by another bot. Type it yourself.",
		"未执行任何操作：此消息是转发的，或由其他机器人生成。请自行输入。",
	}
)

func (a *account) say(p phrase) string {
	if a.language == channel.Chinese {
		return p.chinese
	}
	return p.english
}
