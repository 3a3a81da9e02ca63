package hook

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// fileDiff returns the unified diff of a whole file. An empty name stands for a file that is not there.
func fileDiff(oldName, newName, old, changed string) (string, error) {
	from, to := label(oldName), label(newName)
	// udiff.Unified would meet an error by exiting, which lets the tool run.
	diff, err := udiff.ToUnified(from, to, old, lineEdits(old, changed), udiff.DefaultContextLines)
	if diff == "" {
		return fmt.Sprintf("--- %s\n+++ %s\n", from, to), err
	}
	return nameEndings(diff, endings(old), endings(changed)), err
}

// excerptDiff returns all of the old text against all of the new. Unless line is above 0, its place is unknown.
func excerptDiff(name, old, changed string, line int) (string, error) {
	old, changed = old+"\n", changed+"\n"
	diff, err := udiff.ToUnified("", "", old, udiff.Lines(old, changed), len(old))
	place := "@@ position unknown @@"
	if line > 0 {
		place = fmt.Sprintf("@@ -%d,%d +%[1]d,%[3]d @@", line, strings.Count(old, "\n"), strings.Count(changed, "\n"))
	}
	_, body, _ := strings.Cut(diff, " @@\n")
	return nameEndings(fmt.Sprintf("--- %s\n+++ %[1]s\n%s\n%s", label(name), place, body), endings(old), endings(changed)), err
}

// label quotes a name with which a header could run into the next line.
func label(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return cmp.Or(name, os.DevNull)
}

// lineEdits also tries pairing the lines off, because udiff lumps changes together once there are many.
func lineEdits(old, changed string) []udiff.Edit {
	searched := udiff.Lines(old, changed)
	before, after := strings.SplitAfter(old, "\n"), strings.SplitAfter(changed, "\n")
	if len(before) != len(after) {
		return searched
	}
	var paired []udiff.Edit
	start := 0
	for i, line := range before {
		if line != after[i] {
			paired = append(paired, udiff.Edit{Start: start, End: start + len(line), New: after[i]})
		}
		start += len(line)
	}
	if editSize(paired) < editSize(searched) {
		return paired
	}
	return searched
}

func editSize(edits []udiff.Edit) (size int) {
	for _, edit := range edits {
		size += edit.End - edit.Start + len(edit.New)
	}
	return size
}

const (
	lf    = "LF"
	crlf  = "CRLF"
	mixed = "mixed"
)

// endings names how the lines of a text end. It is empty if none does.
func endings(text string) string {
	switch all, windows := strings.Count(text, "\n"), strings.Count(text, "\r\n"); {
	case all == 0:
		return ""
	case windows == 0:
		return lf
	case windows == all:
		return crlf
	}
	return mixed
}

// nameEndings spells out line endings where two lines could differ in nothing else.
func nameEndings(diff, before, after string) string {
	switch {
	case before == "" && after == crlf:
		return "Lines end in CRLF.\n" + diff
	case after == "", before != mixed && after != mixed && (before == "" || before == after):
		return diff
	}
	var named strings.Builder
	if before != "" && before != after {
		fmt.Fprintf(&named, "Line endings change from %s to %s.\n", before, after)
	}
	const headerLines = 2
	for i, line := range strings.SplitAfter(diff, "\n") {
		if i >= headerLines && (strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-")) {
			line = fmt.Sprintf("%s <%s>\n", strings.TrimSuffix(toLF(line), "\n"), endings(line))
		}
		named.WriteString(line)
	}
	return named.String()
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func toCRLF(text string) string { return strings.ReplaceAll(toLF(text), "\n", "\r\n") }

var (
	// oddBreak matches what reviewers are shown as the end of a line, though to a diff it is not.
	oddBreak      = regexp.MustCompile(`\r\n?|[\x{2028}\x{2029}]`)
	oddBreakNames = map[string]string{"\r": "<CR>", "\u2028": "<U+2028>", "\u2029": "<U+2029>"}
)

// markBreaks names such a character and repeats its line's sign, so that added text cannot pose as removed.
func markBreaks(diff string) string {
	var marked strings.Builder
	for line := range strings.Lines(diff) {
		sign, _ := utf8.DecodeRuneInString(line)
		marked.WriteString(oddBreak.ReplaceAllStringFunc(line, func(found string) string {
			if found == "\r\n" {
				return found
			}
			return oddBreakNames[found] + found + string(sign)
		}))
	}
	return marked.String()
}
