package chattext

// What leads from a request that a restart cut short to the one that took its place, and back.
var (
	AskedAgainAs    = Phrase{"Asked again as", "已重新发起，新编号"}
	Replaces        = Phrase{"Replaces", "取代的请求"}
	SummaryReplaced = Phrase{"%s; asked again as %s", "%s；已重新发起，新编号 %s"}
)
