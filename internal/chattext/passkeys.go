package chattext

// What is said about a request whose allow takes a passkey.
var (
	NeedsPasskey  = Phrase{"🔑 Allowing this takes a passkey, on the approval page. Here you can only deny.", "🔑 允许此请求需要在审批页面使用通行密钥。这里只能拒绝。"}
	OpenToAllow   = Phrase{"Allow with a passkey", "用通行密钥允许"}
	PasskeyNeeded = Phrase{"Nothing changed: allowing this takes a passkey, on the approval page. %s", "本次操作未被记录：允许此请求需要在审批页面使用通行密钥。%s"}
)
