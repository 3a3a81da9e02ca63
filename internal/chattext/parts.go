package chattext

import approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"

// excerptLength is enough to find a part again in the command, which is always shown whole beside it.
const excerptLength = 120

// What a card says about the parts of a compound line, and about a rule that asks.
var (
	NeedsAnswer = Phrase{"Parts that need your answer", "需要你答复的部分"}
	RestCovered = Phrase{"The rest only reads, or is covered by a rule or a grant.", "其余部分为只读操作，或已被规则、授权覆盖。"}
	AskRule     = Phrase{"Always asked, by rule", "按规则每次都需审批"}
)

// Excerpt returns the start of a part of a command, on one line.
func Excerpt(command []rune, part *approvaldv1.OpenPart) string {
	end := max(0, min(int(part.GetEnd()), len(command)))
	start := max(0, min(int(part.GetStart()), end))
	return Cut(string(command[start:min(end, start+excerptLength+1)]), excerptLength)
}

// AskedBy names the rule that puts a request before a person, with its reason. It is empty if there is none.
func AskedBy(shown *approvaldv1.Presentation) string {
	if shown.GetAskReason() == "" {
		return shown.GetAskRule()
	}
	return shown.GetAskRule() + ": " + shown.GetAskReason()
}
