package sanitize

import (
	"slices"
	"unicode/utf8"

	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Shown is a command as reviewers see it.
type Shown struct {
	Text  string
	Spans []Span // sorted, and never overlapping; plain text has none
	Risks []pb.Risk
}

// Span gives a role to the code points of Shown.Text from Start up to End.
type Span struct {
	Start, End int
	Role       Role
}

// Role says what a span of a command is. Masks and escapes that the requester merely typed get none of the last four.
type Role int

// The roles of a span.
const (
	RoleProgram   = Role(shell.ClassProgram)
	RoleString    = Role(shell.ClassString)
	RoleOperator  = Role(shell.ClassOperator)
	RoleExpansion = Role(shell.ClassExpansion)
	RoleComment   = Role(shell.ClassComment)
	RoleKeyword   = Role(shell.ClassKeyword)
)

// The roles of text that the sanitizer wrote.
const (
	RoleMask    = RoleKeyword + 1 + iota // one masked value
	RoleHidden                           // one escaped character
	RoleNewline                          // a real line break, written \u{A}
	RoleTab                              // a real tab, written \u{9}
)

// Command masks the secrets in shell text, escapes it to one line, and says what each part of the result is.
func Command(s string) Shown { return command(s, func(int, int) {}) }

// Positions returns where some byte offsets of shell text are in Command's result, in code points.
// An offset inside a mask goes to its end.
func Positions(s string, offsets []int) map[int]int {
	positions, left := map[int]int{}, slices.Sorted(slices.Values(offsets))
	command(s, func(offset, position int) {
		for len(left) > 0 && left[0] <= offset {
			positions[left[0]], left = position, left[1:]
		}
	})
	return positions
}

// command tells reached of each offset at which a character or a mask begins, and of the end.
func command(s string, reached func(offset, position int)) Shown {
	analysis := shell.Analyze(s)
	masked := maskWords(analysis.Data, len(s))
	uncover(s, masked)
	text := make([]byte, 0, len(s))
	var spans []Span
	position := 0
	for i := 0; i < len(s); {
		reached(i, position)
		r, size := utf8.DecodeRuneInString(s[i:])
		role, length, before := Role(analysis.Classes[i]), 1, len(text)
		switch {
		case masked != nil && masked[i]:
			for i+size < len(s) && masked[i+size] {
				size++
			}
			text, role, length = append(text, mask...), RoleMask, len(mask)
		case isHidden(r, size):
			text = appendEscape(text, s[i:i+size])
			role, length = hiddenRole(r), len(text)-before
		default:
			text = append(text, s[i:i+size]...)
		}
		if last := len(spans) - 1; role < RoleMask && last >= 0 && spans[last].Role == role && spans[last].End == position {
			spans[last].End += length
		} else if role != 0 {
			spans = append(spans, Span{position, position + length, role})
		}
		i, position = i+size, position+length
	}
	reached(len(s), position)
	return Shown{Text: string(text), Spans: spans, Risks: analysis.Risks}
}

func hiddenRole(r rune) Role {
	switch r {
	case '\n':
		return RoleNewline
	case '\t':
		return RoleTab
	}
	return RoleHidden
}
