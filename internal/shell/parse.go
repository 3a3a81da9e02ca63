// Package shell reads shell text with a real parser: what it runs, which parts of it are only data, and what is risky.
// It never runs or expands anything.
package shell

import (
	"strings"
	"sync"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.KeepComments(true)) }}

// parse reads text as Bash. Only the tree's shape and positions are meaningful: take values from text.
func parse(text string) (*syntax.File, error) {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	return parser.Parse(strings.NewReader(asShellsRead(text)), "")
}

// asShellsRead swaps the bytes that the parser treats unlike a shell for an ordinary one, keeping every offset.
// The parser takes CR for a blank, so it would see a comment in "ls\r#;reboot", where a shell reboots.
func asShellsRead(text string) string {
	if !strings.ContainsAny(text, "\r\x00") && utf8.ValidString(text) {
		return text
	}
	swapped := []byte(text)
	for i, c := range swapped {
		if c == '\r' || c == 0 || c >= utf8.RuneSelf {
			swapped[i] = 1
		}
	}
	return string(swapped)
}

func offset(pos syntax.Pos) int { return int(pos.Offset()) }
