package render

import (
	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/internal/qq"
)

// words are what the worker adds to approvald's own.
type words struct {
	colon         string
	or            string
	noButtons     string
	defanged      string
	confirmAlways qq.Dialog
}

var (
	chinese = words{
		colon:         "：",
		or:            " 或 ",
		noButtons:     "看不到按钮？发送 /approve 编号 %s",
		defanged:      "QQ 不允许发送未登记的网址，因此网址和文件名中的“.”“:”加了方括号。",
		confirmAlways: qq.Dialog{Question: "今后这样的请求将不再询问。确定始终允许？", Yes: "始终允许", No: "取消"},
	}
	english = words{
		colon:         ": ",
		or:            " or ",
		noButtons:     "No buttons? Send /approve, the ID, and %s",
		defanged:      "QQ refuses unregistered addresses, so dots and colons in addresses and file names are in brackets.",
		confirmAlways: qq.Dialog{Question: "Allow this from now on, without asking?", Yes: "Yes", No: "No"},
	}
)

func wordsIn(language channel.Language) words {
	if language == channel.Chinese {
		return chinese
	}
	return english
}
