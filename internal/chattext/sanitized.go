package chattext

// What the sanitizer did to a text.
var (
	NoteMasked = Phrase{
		"Part of your note looked like a secret, so the requester gets *** in its place.",
		"你的备注中有一部分疑似密钥，请求方收到的是 ***。",
	}
	Escapes      = Phrase{"Escapes", "转义"}
	TypedEscapes = Phrase{
		`Here \u{…} is literal text. An invisible character is written ‹U+…›.`,
		`此处的 \u{…} 是原样文本，不可见字符写作 ‹U+…›。`,
	}
)
