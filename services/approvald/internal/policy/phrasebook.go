package policy

// phrasebook holds the pieces of a grant's summary in one language. Those with a verb are formats.
type phrasebook struct {
	// sentence takes the requester, what, where, the session, how long and the provisos.
	sentence                                          string
	inProject, inDirectory, onNode, withVariables     string
	anySession, thisSession, untilRevoked, forTime    string
	runPrefixes, comma, and, runExactly, runThis      string
	edit, fetch, callAny, callExactly, repeat         string
	prefixAsks, editsAsk, scriptAsks, scriptMayChange string
	second, minute, hour, day, plural                 string
}

var english = &phrasebook{
	sentence:  "Lets %[1]s %[2]s%[3]s without asking, %[4]s, %[5]s.%[6]s",
	inProject: " in %s and below", inDirectory: " in %s", onNode: " on this node", withVariables: " with the same values of %s",
	anySession: "in any session", thisSession: "in this session only", untilRevoked: "until revoked", forTime: "for %d %s",
	runPrefixes: "run %s with any further arguments", comma: ", ", and: " and ", runExactly: "run exactly “%s”", runThis: "run exactly this command",
	edit: "edit files", fetch: "fetch from %s while working", callAny: "call “%s” with any arguments",
	callExactly: "call “%s” with exactly these arguments", repeat: "repeat exactly “%s”",
	prefixAsks:      " Other commands, new risk flags and writes outside the project will still ask.",
	editsAsk:        " Credentials and the settings of git or an agent will still ask.",
	scriptAsks:      " A changed script or attachment will ask again.",
	scriptMayChange: " It holds even if the script or an attachment changes.",
	second:          "second", minute: "minute", hour: "hour", day: "day", plural: "s",
}

var chinese = &phrasebook{
	sentence:  "允许 %[1]s 无需询问即可%[3]s%[2]s，%[4]s，%[5]s。%[6]s",
	inProject: "在 %s 及其子目录中", inDirectory: "在 %s 中", onNode: "于此节点上", withVariables: "以相同的 %s 值",
	anySession: "不限会话", thisSession: "仅限本会话", untilRevoked: "直至撤销", forTime: "有效期 %d %s",
	runPrefixes: "运行%s（可带任意后续参数）", comma: "、", and: "和", runExactly: "原样运行“%s”", runThis: "原样运行这条命令",
	edit: "编辑文件", fetch: "从 %s 获取内容", callAny: "以任意参数调用“%s”",
	callExactly: "以完全相同的参数调用“%s”", repeat: "原样重复“%s”",
	prefixAsks:      "其他命令、新的风险标记以及对项目之外的写入仍会询问。",
	editsAsk:        "涉及凭据或 git、智能体的设置时仍会询问。",
	scriptAsks:      "脚本或附件有变化时会再次询问。",
	scriptMayChange: "即使脚本或附件发生变化，授权仍然有效。",
	second:          "秒", minute: "分钟", hour: "小时", day: "天",
}
