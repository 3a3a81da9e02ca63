package shell

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Join writes argv as one POSIX shell command, quoting only the arguments that need it.
func Join(argv []string) string {
	var b strings.Builder
	for i, arg := range argv {
		if i > 0 {
			b.WriteByte(' ')
		}
		switch {
		case !needsQuotes(arg) && (i > 0 || !isSyntaxAsProgram(arg)):
			b.WriteString(arg)
		case strings.Contains(arg, "'") && !strings.ContainsAny(arg, "\"$`\\!"):
			b.WriteString(`"` + arg + `"`)
		default:
			b.WriteString("'" + strings.ReplaceAll(arg, "'", `'\''`) + "'")
		}
	}
	return b.String()
}

func needsQuotes(arg string) bool {
	return arg == "" || hasHomeOrPath(arg) || strings.ContainsFunc(arg, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=@%+,~", r)
	})
}

// hasHomeOrPath reports a tilde where shells expand it, or zsh's =program.
func hasHomeOrPath(shape string) bool {
	return strings.HasPrefix(shape, "~") || (len(shape) > 1 && shape[0] == '=') ||
		strings.Contains(shape, "=~") || strings.Contains(shape, ":~")
}

func isSyntaxAsProgram(word string) bool {
	switch word {
	case "declare", "export", "let", "local", "nameref", "readonly", "typeset", "elif":
		return true
	}
	return syntax.IsKeyword(word) || strings.ContainsAny(word, "=%")
}

// SimpleCommand returns the arguments of text if it is one simple command made only of literal words: no operator,
// assignment, expansion, substitution, redirection or comment, and no quoting that shells disagree about.
func SimpleCommand(text string) (argv []string, ok bool) {
	file, err := parse(text)
	if err != nil || len(file.Stmts) != 1 || len(file.Last) > 0 || strings.Contains(text, "\x00") {
		return nil, false
	}
	stmt := file.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || stmt.Negated || stmt.Background || stmt.Semicolon.IsValid() || len(stmt.Redirs)+len(stmt.Comments)+len(call.Assigns) > 0 {
		return nil, false
	}
	src := Text{Value: text}
	for _, word := range call.Args {
		if !isLiteral(src, word) {
			return nil, false
		}
		argv = append(argv, unquote(src, word.Parts, escapesAnything).Value)
	}
	return argv, true
}

func isLiteral(src Text, word *syntax.Word) bool {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
		case *syntax.SglQuoted:
			if part.Dollar {
				return false
			}
		case *syntax.DblQuoted:
			if part.Dollar || slices.ContainsFunc(part.Parts, isExpansion) {
				return false
			}
		default:
			return false
		}
	}
	shape := unquotedShape(src, word)
	return !hasGlob(shape) && !hasBraces(shape) && !hasHomeOrPath(shape) && !strings.Contains(shape, "$")
}

func isExpansion(part syntax.WordPart) bool {
	_, literal := part.(*syntax.Lit)
	return !literal
}

func hasGlob(shape string) bool {
	return strings.ContainsAny(shape, "*?") || (shape != "[" && strings.Contains(shape, "["))
}

// Describes reports whether text honestly says what argv runs: it spells those very arguments, or argv only hands it
// to a standard shell.
func Describes(text string, argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	if len(argv) == 3 && isStandardShell(argv[0]) && (argv[1] == "-c" || argv[1] == "-lc") && argv[2] == text {
		return true
	}
	if text == Join(argv) {
		return true
	}
	parsed, ok := SimpleCommand(text)
	return ok && slices.Equal(parsed, argv)
}

func isStandardShell(program string) bool {
	dir := program[:strings.LastIndexByte(program, '/')+1]
	return slices.Contains([]string{"", "/bin/", "/usr/bin/"}, dir) &&
		slices.Contains([]string{"sh", "bash", "zsh", "dash"}, program[len(dir):])
}
