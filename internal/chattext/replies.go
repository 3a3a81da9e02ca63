package chattext

// Answers to a press or a command.
var (
	Recorded       = Phrase{"Recorded. %s", "已记录。%s"}
	AlreadySettled = Phrase{"Already settled. %s", "该审批已有结果。%s"}
	Unreachable    = Phrase{"approvald cannot be reached, so nothing was recorded. Try again shortly.", "无法连接 approvald，本次操作未被记录。请稍后重试。"}
	Unconfirmed    = Phrase{
		"approvald did not confirm your answer, so it may or may not count. The outcome will be shown here.",
		"approvald 未确认你的答复，无法确定是否生效。最终结果会在此显示。",
	}
	NotAReviewer = Phrase{
		"You are not a reviewer here, so nothing changed. Ask an admin for an invite code, or to add your id: %s",
		"你不是此处的审批人，本次操作无效。请向管理员索取邀请码，或请其添加你的 ID：%s",
	}
	InvalidButton = Phrase{
		"This button belongs to no approval that you may answer, so nothing changed. Send /pending to see what is waiting.",
		"此按钮不属于你有权答复的审批，本次操作无效。发送 /pending 可查看待办审批。",
	}
	NotFound = Phrase{
		"No approval that you may answer has that id, so nothing changed. Send /pending to see what is waiting.",
		"没有找到你有权答复的对应审批，本次操作无效。发送 /pending 可查看待办审批。",
	}
	Ambiguous  = Phrase{"Several approvals begin with that, so nothing changed. Type more of the id, or end a whole id with =", "有多条审批以此开头，本次操作无效。请输入更完整的编号，或在完整编号后加上 ="}
	NotOffered = Phrase{"That answer is not on offer for this request, so nothing changed.", "该请求不提供此选项，本次操作无效。"}
	Unread     = Phrase{
		"Your card does not show the whole request, so it cannot be allowed here. Nothing changed. Use the approval page or approvalctl.",
		"卡片未显示完整请求，无法在此允许，本次操作无效。请使用审批页面或 approvalctl。",
	}
	Refused    = Phrase{"approvald refused this, so nothing changed: %s", "approvald 拒绝了本次操作：%s"}
	CommandRun = Phrase{"Sent.", "已发送。"}
)

// Replies to words that settle nothing.
var (
	ReplyCannotAllow = Phrase{
		"Nothing changed: a reply cannot allow a request. To allow it, press Allow once. To deny it, reply to the card with /deny and your reason.",
		"本次操作无效：回复文字不能允许请求。如需允许，请点击“允许一次”；如需拒绝，请用 /deny 加原因回复该卡片。",
	}
	WordsCannotAllow = Phrase{
		"Nothing changed. To allow a request, press Allow once on its card, or send /approve ID allow-once",
		"本次操作无效。如需允许，请点击卡片上的“允许一次”，或发送 /approve 编号 allow-once",
	}
	DenyWhich = Phrase{
		"Nothing changed. Name the request with the ID on its card: /deny ID [note]",
		"本次操作无效。请写明卡片上的编号：/deny 编号 [备注]",
	}
)

// Replies to the commands.
var (
	Usage = Phrase{
		"Nothing changed. To answer, send:\n/approve ID allow-once\n/approve ID allow-always (exactly this request)\n/approve ID always (shows wider choices)\n/approve ID deny [note]",
		"本次操作无效。答复格式：\n/approve 编号 allow-once\n/approve 编号 allow-always（仅此请求）\n/approve 编号 always（显示更宽的选项）\n/approve 编号 deny [备注]",
	}
	Help = Phrase{
		"I bring you requests that need approval. Answer with a card's buttons, or send:\n" +
			"/approve ID allow-once|allow-always|deny [note]: answer a request\n" +
			"/approve ID always: choose what to allow from now on\n" +
			"/answer ID ANSWER: answer a question\n" +
			"/deny ID [note]: deny a request\n" +
			"/pending: show what is waiting for you\n" +
			"/grants: list what is allowed without asking, and revoke it\n" +
			"/invite CODE: become a reviewer, with a code from an admin\n" +
			"/id: show your id and this chat's\n" +
			"/help: show this",
		"我会把需要审批的请求发给你。可点击卡片上的按钮答复，或发送：\n" +
			"/approve 编号 allow-once|allow-always|deny [备注]：答复请求\n" +
			"/approve 编号 always：选择今后允许的范围\n" +
			"/answer 编号 回答：回答问题\n" +
			"/deny 编号 [备注]：拒绝请求\n" +
			"/pending：查看待你审批的请求\n" +
			"/grants：查看和撤销无需审批的授权\n" +
			"/invite 邀请码：用管理员给的邀请码成为审批人\n" +
			"/id：查看你的 ID 和本会话的 ID\n" +
			"/help：查看本说明",
	}
	YourID         = Phrase{"Your id", "你的 ID"}
	ChatID         = Phrase{"This chat's id", "本会话的 ID"}
	ChannelName    = Phrase{"Channel", "渠道"}
	NothingPending = Phrase{"Nothing is waiting for you.", "没有待你审批的请求。"}
	SentPrivately  = Phrase{"This chat gets no cards, so they go to your private chat with me.", "本会话不接收卡片，已改为私聊发送给你。"}
	MorePending    = Phrase{"Here come the oldest %d. More are waiting: send /pending again once these are answered.", "先发送最早的 %d 条。还有更多请求，答复后请再次发送 /pending。"}
	Enrolled       = Phrase{"You can now answer as %s. Send /pending to see what is waiting.", "你已成为审批人 %s。发送 /pending 可查看待办审批。"}
	InvalidInvite  = Phrase{
		"That is not a live invite code: it is mistyped, used or expired. Ask an admin for a new one, or send /help.",
		"邀请码无效：可能输入有误、已使用或已过期。请向管理员重新索取，或发送 /help。",
	}
	TooFast = Phrase{"Too many tries. Wait a few minutes, then try again.", "尝试次数过多，请过几分钟再试。"}
)
