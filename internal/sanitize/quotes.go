package sanitize

import "strings"

// quoteTracker follows shell quoting through text that was not parsed, to tell a quote that opens a value from one that
// closes something else, as in: echo "TOKEN="; reboot; echo "".
type quoteTracker struct {
	at      int
	outer   byte // the open quote, or 0
	inner   byte // the quote open inside it, for whoever reads the string next
	tangled bool // something came before that this simple reading may have got wrong
	byLine  bool // the text is no shell, so a mistake ends with its line
}

func (q *quoteTracker) advance(s string, to int) {
	for ; q.at < to; q.at++ {
		c := s[q.at]
		if c == '\\' && q.outer != '\'' && q.at+1 < len(s) {
			q.at++
			if q.outer != 0 && s[q.at] == '"' {
				q.toggleInner('"')
			}
			continue
		}
		switch {
		case c == '\n' && q.byLine:
			q.outer, q.inner, q.tangled = 0, 0, false
		case c == '\n' && q.outer != 0:
			q.outer, q.inner, q.tangled = 0, 0, true
		case c == '`' || (c == '$' && q.at+1 < len(s) && (s[q.at+1] == '\'' || (q.outer == '"' && oneOf(s[q.at+1], "({[")))):
			q.tangled = true
		case !isQuote(c):
		case q.outer == 0:
			q.outer = c
		case q.outer == c:
			q.outer, q.inner = 0, 0
		default:
			q.toggleInner(c)
		}
	}
}

func (q *quoteTracker) toggleInner(c byte) {
	switch q.inner {
	case 0:
		q.inner = c
	case c:
		q.inner = 0
	}
}

// quoted finds the value after the quote s[opening:start], which may have backslashes before it. The less certain it is
// that the quote opens a string, the sooner the value ends.
func (sc *scanner) quoted(opening, start int) region {
	s, q := sc.s, &sc.quotes
	if sc.wouldRescan(start) {
		return region{}
	}
	q.advance(s, opening)
	delimiter, quote := s[opening:start], s[start-1]
	escaped := len(delimiter) > 1
	if q.inner == quote || (q.outer == quote && !escaped) || (escaped && q.outer == 0) || (sc.context == inUnparsed && (q.tangled || sc.isReadAgain(start))) {
		return sc.bare(start)
	}
	stops := "\r\n"
	if q.outer != 0 || q.tangled || sc.context == inUnparsed {
		stops += ";&|<>()`"
	}
	end := start
	for ; end < len(s) && !strings.HasPrefix(s[end:], delimiter); end++ {
		c := s[end]
		if oneOf(c, stops) || c == q.outer || (quote == '"' && startsCode(s[end:])) || (c == '\\' && escaped) {
			sc.tried = end
			if oneOf(c, "\r\n") {
				return sc.firstWord(start, end)
			}
			return region{start, end}
		}
		if c == '\\' && quote == '"' && end+1 < len(s) {
			end++
		}
	}
	sc.tried = end
	if end == len(s) {
		return sc.firstWord(start, end)
	}
	return region{start, end}
}

// firstWord is what is masked of a value whose quote is not closed on its line.
func (sc *scanner) firstWord(start, end int) region {
	return region{start, start + inertPrefix(sc.s[start:end])}
}

// startsCode recognises interpolation inside double quotes: the shell's, Ruby's and Perl's.
func startsCode(s string) bool {
	return s[0] == '`' || (len(s) > 1 && ((s[1] == '{' && oneOf(s[0], "$#@")) || s[:2] == "$("))
}
