package hook

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/sdk"
)

// patchHeader allows for every blank that Codex trims from a line.
var patchHeader = regexp.MustCompile(`(?m)^[\s\v\x{85}\pZ]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$`)

// patchTool shows what Codex's patch does to the files. If that cannot be worked out or shown, it shows the patch.
func patchTool(c *call) (*sdk.Request, error) {
	patch := c.text("command")
	if len(patch) > 2*gate.MaxShown {
		return nil, gate.ErrTooLarge
	}
	var (
		paths   []string
		remarks strings.Builder
	)
	files := map[string]file{}
	for _, match := range patchHeader.FindAllStringSubmatch(patch, -1) {
		path := strings.TrimSpace(match[2])
		name := c.name(path)
		f, repeated := files[name]
		if !repeated {
			f = c.read(path)
			paths, files[name] = append(paths, path), f
		}
		if !f.missing && (match[1] == "Add File" || match[1] == "Move to") {
			fmt.Fprintf(&remarks, "This overwrites all that %s holds.\n", label(name))
		}
	}
	if len(paths) == 0 {
		return nil, errors.New("the patch names no file")
	}
	diff, certain := c.patchDiff(patch, files)
	if !certain {
		diff = "This is the patch as written, not compared with the files.\n" + patch
	}
	return c.change("Patch", paths, remarks.String()+diff, "command"), nil
}

// patchDiff applies each section of a patch to files, which it changes, and returns the diffs.
func (c *call) patchDiff(patch string, files map[string]file) (diffs string, certain bool) {
	sections, certain := parsePatch(patch)
	if !certain {
		return "", false
	}
	var all strings.Builder
	for _, s := range sections {
		from, to := c.name(s.path), c.name(cmp.Or(s.moveTo, s.path))
		old := files[from]
		changed, applies := s.apply(old)
		if !applies || !old.shown() || !files[to].shown() {
			return "", false
		}
		if from != to && !files[to].missing {
			overwritten, err := fileDiff(to, "", files[to].text, "")
			all.WriteString(overwritten)
			certain = certain && err == nil
		}
		files[from] = file{missing: true}
		if s.verb == "Delete File" {
			to = ""
		} else {
			files[to] = file{known: true, text: changed}
		}
		if old.missing {
			from = ""
		}
		diff, err := fileDiff(from, to, old.text, changed)
		all.WriteString(diff)
		certain = certain && err == nil
	}
	// Deleting a large file is a short patch, and must not be refused for the size of its diff.
	return all.String(), certain && all.Len() < gate.MaxShown*3/4
}

// section is the part of a patch that concerns one file.
type section struct {
	verb, path, moveTo string
	hunks              []*hunk
}

// hunk holds lines that begin with a space, a minus or a plus.
type hunk struct {
	// after is a line that comes somewhere before the hunk.
	after string
	lines []string
	atEnd bool
}

// parsePatch accepts only the plain form of a patch. Codex is more lenient, and might read any other differently.
func parsePatch(patch string) (sections []*section, plain bool) {
	body, begins := strings.CutPrefix(strings.TrimSpace(toLF(patch)), "*** Begin Patch\n")
	body, ends := strings.CutSuffix(body, "\n*** End Patch")
	if !begins || !ends || strings.Contains(body, "\r") {
		return nil, false
	}
	s := &section{}
	for line := range strings.SplitSeq(body, "\n") {
		var header []string
		if strings.HasPrefix(line, "*** ") {
			header = patchHeader.FindStringSubmatch(line)
		}
		switch {
		case header != nil && header[1] != "Move to":
			s = &section{verb: header[1], path: strings.TrimSpace(header[2])}
			sections = append(sections, s)
		case header != nil && s.verb == "Update File" && s.moveTo == "" && s.hunks == nil:
			s.moveTo = strings.TrimSpace(header[2])
		case !s.addLine(line):
			return nil, false
		}
	}
	return sections, true
}

func (s *section) addLine(line string) (plain bool) {
	if s.verb != "Update File" && (s.verb != "Add File" || !strings.HasPrefix(line, "+")) {
		return false
	}
	if after, opens := strings.CutPrefix(line, "@@ "); opens || line == "@@" {
		if !opens {
			after = ""
		}
		s.hunks = append(s.hunks, &hunk{after: strings.TrimRightFunc(after, unicode.IsSpace)})
		return true
	}
	if s.hunks == nil {
		s.hunks = []*hunk{{}}
	}
	h, line := s.hunks[len(s.hunks)-1], cmp.Or(line, " ")
	switch {
	case h.atEnd:
		return false
	case line == "*** End of File":
		h.atEnd = true
		return true
	}
	h.lines = append(h.lines, line)
	return strings.ContainsRune(" -+", rune(line[0])) && !strings.HasPrefix(strings.TrimSpace(line), "*** ")
}

// apply returns the file's new text. Like Codex it keeps the lines that it does not change, gives new ones
// the file's first line ending, and ends the last line.
func (s *section) apply(f file) (changed string, applies bool) {
	text, ending := f.text, "\n"
	switch {
	case s.verb == "Add File":
		text = ""
	case f.missing || s.verb == "Delete File":
		return "", !f.missing
	case strings.Contains(toLF(text), "\r"):
		return "", false
	}
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		ending = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += ending
	}
	lines := slices.Collect(strings.Lines(text))
	var out, appended []string
	copied, cursor := 0, 0
	for _, h := range s.hunks {
		if h.after != "" {
			cursor = seek(lines, []string{h.after}, cursor) + 1
			if cursor == 0 {
				return "", false
			}
		}
		body, at := h.locate(lines, cursor)
		if at < 0 {
			return "", false
		}
		target := &appended
		if at < len(lines) {
			out, copied, target = append(out, lines[copied:at]...), at, &out
		}
		for _, line := range body {
			switch line[0] {
			case '+':
				*target = append(*target, line[1:]+ending)
			case ' ':
				out = append(out, lines[copied])
				copied++
			default:
				copied++
			}
		}
		// The order of two additions at the end is not certain.
		if target == &out && appended != nil && copied == len(lines) {
			return "", false
		}
		cursor = max(cursor, copied)
	}
	return strings.Join(slices.Concat(out, lines[copied:], appended), ""), true
}

// locate returns the lines of the hunk that count, and where they apply: at the end if it only adds, or -1 for nowhere.
func (h *hunk) locate(lines []string, cursor int) (body []string, at int) {
	find := func(body []string) int {
		var old []string
		for _, line := range body {
			if line[0] != '+' {
				old = append(old, line[1:])
			}
		}
		switch {
		case len(old) == 0 && len(body) == len(h.lines):
			return len(lines)
		case len(old) == 0:
			return -1
		case h.atEnd:
			return seek(lines, old, max(cursor, len(lines)-len(old)))
		}
		return seek(lines, old, cursor)
	}
	body, at = h.lines, find(h.lines)
	// An empty last line may only set the hunk off from what follows.
	if at < 0 && body[len(body)-1] == " " {
		body = body[:len(body)-1]
		at = find(body)
	}
	return body, at
}

// seek finds lines as they are or, failing that, without the space at their ends.
func seek(lines, wanted []string, from int) int {
	for _, trim := range []func(string) string{
		func(line string) string { return strings.TrimRight(line, "\r\n") },
		func(line string) string { return strings.TrimRightFunc(line, unicode.IsSpace) },
		strings.TrimSpace,
	} {
		for at := from; at+len(wanted) <= len(lines); at++ {
			if slices.EqualFunc(lines[at:at+len(wanted)], wanted, func(a, b string) bool { return trim(a) == trim(b) }) {
				return at
			}
		}
	}
	return -1
}
