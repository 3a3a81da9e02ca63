package render

import (
	"strings"

	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/qq"
)

// words are what the worker adds to approvald's own.
type words struct {
	colon         string
	separator     string
	orEndWith     string
	noButtons     string
	defanged      string
	confirmAlways qq.Dialog
}

var (
	chinese = words{
		colon:         "：",
		separator:     "、",
		orEndWith:     "，或把末尾换成 ",
		noButtons:     "看不到按钮？发送 ",
		defanged:      "QQ 不允许发送未登记的网址，因此网址和文件名中的“.”“:”加了方括号。",
		confirmAlways: qq.Dialog{Question: "今后这样的请求将不再询问。确定始终允许？", Yes: "始终允许", No: "取消"},
	}
	english = words{
		colon:         ": ",
		separator:     " or ",
		orEndWith:     ", or end it with ",
		noButtons:     "No buttons? Send ",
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

// typedHint gives the first of a card's commands whole, and only the last word of the others.
func (w words) typedHint(commands []string) string {
	hint, joint := w.noButtons+commands[0], w.orEndWith
	for _, command := range commands[1:] {
		hint += joint + command[strings.LastIndexByte(command, ' ')+1:]
		joint = w.separator
	}
	return hint
}
