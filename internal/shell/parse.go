// Package shell reads shell text with a real parser: what it runs, which parts of it are only data, and what is risky.
// It never runs or expands anything.
package shell

import (
	"errors"
	"runtime"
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
	return parser.Parse(shallowReader{strings.NewReader(asShellsRead(text))}, "")
}

// maxFrames is several times the stack that maxNesting levels of any syntax need.
const maxFrames = 5000

var errTooDeep = errors.New("nested too deeply")

// shallowReader stops feeding a parser that has recursed too far. The parser's own limit is fixed, and so high that
// a few kilobytes of "(" would cost tens of megabytes of stack.
type shallowReader struct{ text *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if midway := r.text.Len() > 0 && int64(r.text.Len()) < r.text.Size(); midway && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.text.Read(p)
}

// plainWords splits a command that has nothing in it for a parser to do, as most have. Otherwise it returns nil.
func plainWords(src Text) []Word {
	program, _, _ := strings.Cut(src.Value, " ")
	if program == "" || isSyntaxAsProgram(program) || strings.ContainsFunc(src.Value, isNotPlain) {
		return nil
	}
	words := make([]Word, 0, strings.Count(src.Value, " ")+1)
	start := 0
	for word := range strings.SplitSeq(src.Value, " ") {
		if word != "" {
			words = append(words, Word{Text: src.slice(start, start+len(word))})
		}
		start += len(word) + 1
	}
	return words
}

func isNotPlain(r rune) bool { return isNotNameRune(r) && !strings.ContainsRune(" -./:=@+,", r) }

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
