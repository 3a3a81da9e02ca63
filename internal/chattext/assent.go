package chattext

import (
	"regexp"
	"strings"

	"golang.org/x/text/width"
)

const (
	// yesWords agree whatever follows them, short of a reservation.
	yesWords = `y+e+s+|y+e+a+h*|y[eu]p+|o+k+(?:a+y+|ey|ie)?|sure|lgtm|sgtm|approved|agreed|confirmed|absolutely|certainly|alright|go ahead|go for it`
	// assentWords agree only in a clause of their own: "go" does, and "go away" does not.
	assentWords = `y|ya|k+|aye|ack|allow(?:ed)?|approve|accept(?:ed)?|agree|confirm|grant(?:ed)?|affirmative|definitely|of course|all right|` +
		`fine|good|great|cool|nice|perfect|correct|right|safe|go|proceed|continue|carry on|do|run|ship|send it|why not|roger|` +
		`no (?:problem|objections?|worries)|np|thanks?|thx|ty|always|once|plusone`
	fillerWords = `please|pls|i|im|it|its|is|this|that|thats|you|can|may|looks?|sounds?|seems?|all|to|by|for|with|me|just|then|now|` +
		`and|so|oh|well|lets|let|on|ahead|very|much|time|one|totally`
	assentChinese = `好|是|对|行|成|嗯|恩|可|准|中|妥|同意|允许|允許|批准|通过|通過|确认|確認|确定|確定|赞成|接受|放行|执行|執行|运行|继续|繼續|开始|` +
		`当然|没问题|沒問題|没毛病|没意见|没事|没错|不错|收到|谢谢|去吧|来吧|干吧|跑吧|做吧|上吧|搞吧|[👍👌✅✔☑🆗🚀💯🙏]`
	fillerChinese = `的|吧|啊|呀|啦|了|哒|嘞|滴|哦|噢|呢|以|我|你|请|請|那|就|都|很|这个|一次|始终|总是|直接|完全|看起来|看着`
)

var (
	assent = `(?:\b(?:` + yesWords + `|` + assentWords + `)\b|` + assentChinese + `) *`
	filler = `(?:\b(?:` + fillerWords + `)\b|` + fillerChinese + `) *`

	// assentingStart is a first word that says yes, or a first clause that says nothing else.
	assentingStart = regexp.MustCompile(`^(?:(?:` + filler + `)*` + assent + `(?:` + assent + `|` + filler + `)*(?:,|$)|(?:` + yesWords + `)\b)`)
	reservation    = regexp.MustCompile(`\b(?:but|no|not|never|dont|cant|wont|instead|only|except|unless|however|though|first|wait|stop|deny|` +
		`if|after|before|without)\b|但|不|别|別|先|只|除|改|换|換|等|拒绝|拒絕|可是|如果|[👎❌⛔🚫]`)
	// harmless is agreement that has a negation in it.
	harmless = regexp.MustCompile(`\b(?:no (?:problem|objections?|worries)|why not)\b|不错`)

	// decoration is apostrophes, and what only styles an emoji.
	decoration  = regexp.MustCompile(`['’\x{FE0F}\x{200D}\x{1F3FB}-\x{1F3FF}]`)
	spacing     = regexp.MustCompile(`[-_ \t\p{Zs}]+`)
	punctuation = regexp.MustCompile(` *[\pP\n\r+~][\pP\n\r+~ ]*`)
)

// Agrees reports whether a reply says yes without a reservation, in English or Chinese: "ok, go ahead" does,
// and "yes, but not in production" does not. It is a guess, so it may withhold a denial but must never allow.
func Agrees(reply string) bool {
	text := decoration.ReplaceAllString(strings.ToLower(width.Fold.String(reply)), "")
	text = strings.ReplaceAll(text, "+1", "plusone")
	text = strings.Trim(punctuation.ReplaceAllString(spacing.ReplaceAllString(text, " "), ","), ", ")
	return assentingStart.MatchString(text) && !reservation.MatchString(harmless.ReplaceAllString(text, ""))
}
