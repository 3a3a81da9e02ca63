package sanitize

import (
	"path"
	"strings"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/shell"
)

// block is the lines that are indented under a YAML key whose name says that they hold secrets.
type block struct {
	indent  int
	secrecy secrecy
	scalar  bool // they are the key's own value, after | or >
}

// lines finds the secrets that only the layout of a file gives away.
func (sc *scanner) lines() {
	s := sc.s
	// A file such as secrets/db_password holds nothing else.
	if value := strings.TrimSpace(s); sc.file != "" && (mentionsSecret(path.Base(sc.file)) || mentionsSecret(path.Base(path.Dir(sc.file)))) && sc.format == unknownFormat {
		if start := strings.LastIndexAny(value, " \n") + 1; strings.Count(value, "\n") <= 2 && looksLikePassword(value[start:]) {
			end := len(strings.TrimRight(s, " \t\r\n"))
			sc.add(region{end - len(value[start:]), end})
		}
	}
	at := 0
	for document := range strings.SplitAfterSeq(s, "---\n") {
		isSecret := strings.Contains(document, "kind: Secret\n") || (!strings.Contains(document, "kind: ") && strings.Contains(sc.file, "secret"))
		var open block
		for line := range strings.Lines(document) {
			text := strings.TrimRight(line, " \t\r\n")
			if sc.format == pgpass && strings.Count(text, ":") >= 4 {
				sc.add(region{at + len(text) - len(strings.SplitN(text, ":", 5)[4]), at + len(text)})
			} else if !sc.format.isCode() {
				open = sc.yamlLine(open, at, text, isSecret)
			}
			if sc.commands {
				sc.command(at, text)
			}
			at += len(line)
		}
	}
}

// yamlLine finds the secret in a line that starts at offset, and returns the block that is open after it.
func (sc *scanner) yamlLine(open block, offset int, line string, inSecretObject bool) block {
	indent := skip(line, 0, isBlank)
	if indent == len(line) {
		return open
	}
	if indent <= open.indent {
		open = block{}
	}
	if open.scalar {
		text := line[indent:]
		sc.add(regionIf(isOneWord(text) && (looksGenerated(text) || looksRandom(text)) && worthMasking(text), region{offset + indent, offset + len(line)}))
		return open
	}
	colon := skip(line, indent, func(c byte) bool { return isTokenByte(c) || c == '.' })
	if rest := line[colon:]; rest != ":" && !strings.HasPrefix(rest, ": ") {
		return open
	}
	key, start := line[indent:colon], skip(line, colon+1, isBlank)
	value := line[start:]
	switch level := secrecyOf(key); {
	case value != "" && len(value) <= 2 && oneOf(value[0], "|>"):
		if level >= likely || (isValueField(key) && open.secrecy >= hinted) {
			return block{indent, certain, true}
		}
	case value == "" && (key == "stringData" || (key == "data" && inSecretObject)):
		return block{indent: indent, secrecy: certain}
	case value == "" && level >= hinted && open.secrecy == unknown:
		return block{indent: indent, secrecy: hinted}
	case value != "" && (open.secrecy == certain || (level != public && (open.secrecy == hinted || inSecretObject))):
		if len(value) > 2 && isQuote(value[0]) && value[len(value)-1] == value[0] {
			start, value = start+1, value[1:len(value)-1]
		}
		sc.add(regionIf(isOneWord(value) && isSecretUnder(max(open.secrecy, hinted), value), region{offset + start, offset + start + len(value)}))
	}
	return open
}

// isOneWord reports a value that has no room for a command, or for a call in any language.
func isOneWord(value string) bool { return !strings.ContainsAny(value, " \t\r\n;|()`<>") }

// command finds the secrets of the first known program in a line of a script, a Dockerfile or a CI job.
func (sc *scanner) command(offset int, line string) {
	start := -1
	for i := 0; i < len(line); i++ {
		end := skip(line, i, isTokenByte)
		word := line[i:end]
		if (word == "echo" || word == "printf") && start < 0 {
			start = i
		}
		if i > 0 && strings.HasPrefix(line[end:], `",`) && line[i-1] == '"' && len(programs.Named(word)) > 0 { // ["redis-cli", "-a", "…"]
			list, _, _ := strings.Cut(line[i-1:], "]")
			sc.commandAt(offset+i-1, strings.ReplaceAll(list, `",`, `" `))
			return
		}
		if end > i && len(programs.Named(word)) > 0 && (end == len(line) && start >= 0 || end < len(line) && line[end] == ' ') {
			if start < 0 {
				start = i
			}
			text := strings.TrimSuffix(line[start:], `\`)
			if start > 0 && isQuote(line[start-1]) {
				text = text[:max(0, strings.LastIndexByte(text, line[start-1]))]
			}
			sc.commandAt(offset+start, text)
			return
		}
		i = end
	}
}

func (sc *scanner) commandAt(offset int, text string) {
	sc.add(shifted(runsOf(maskCommand(shell.Analyze(text).Data, len(text), true)), offset)...)
}

func runsOf(masked []bool) []region {
	var runs []region
	for i, isMasked := range masked {
		if isMasked && (i == 0 || !masked[i-1]) {
			runs = append(runs, region{i, i})
		}
		if isMasked {
			runs[len(runs)-1].end++
		}
	}
	return runs
}

func shifted(regions []region, by int) []region {
	for i := range regions {
		regions[i].start, regions[i].end = regions[i].start+by, regions[i].end+by
	}
	return regions
}
