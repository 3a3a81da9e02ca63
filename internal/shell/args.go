package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Form says how much of an argument is known before it runs.
type Form uint8

// The forms.
const (
	Literal    Form = iota
	Glob            // its * and ? are matched against file names
	Status          // it holds $?, for which its Value has a 0
	Unresolved      // it may be anything, or several arguments
)

// Arg is an argument with its quoting removed.
type Arg struct {
	Value string
	Form  Form
}

func (o *outliner) assignment(assign *syntax.Assign) Arg {
	if assign.Name == nil || assign.Naked || assign.Append || assign.Index != nil || assign.Array != nil {
		return Arg{Form: Unresolved}
	}
	var value Arg
	if assign.Value != nil {
		value = o.arg(assign.Value)
	}
	if value.Form == Glob { // an assignment matches no files
		value.Form = Literal
	}
	return Arg{Value: assign.Name.Value + "=" + value.Value, Form: value.Form}
}

func (o *outliner) arg(word *syntax.Word) Arg {
	var b argBuilder
	o.addParts(&b, word.Parts, escapesAnything)
	arg, shape := Arg{Value: b.value.String(), Form: b.form}, unquotedShape(o.src, word)
	if (shape == "~" || strings.HasPrefix(shape, "~/")) && o.homeIsPlain() {
		arg.Value, shape = o.home+arg.Value[1:], shape[1:]
	}
	switch wildcards := countWildcards(shape); {
	case hasBraces(shape), hasHomeOrPath(shape), strings.Contains(shape, "$"), shape != "[" && strings.Contains(shape, "["):
		arg.Form = Unresolved
	case wildcards == 0:
	// Shells disagree about **, and about whether .* matches "..".
	case arg.Form != Literal, wildcards != countWildcards(arg.Value), strings.ContainsAny(arg.Value, `[\`), strings.Contains(arg.Value, "**"), globsHiddenNames(arg.Value):
		arg.Form = Unresolved
	default:
		arg.Form = Glob
	}
	return arg
}

func countWildcards(text string) int { return strings.Count(text, "*") + strings.Count(text, "?") }

func globsHiddenNames(pattern string) bool {
	for name := range strings.SplitSeq(pattern, "/") {
		if strings.HasPrefix(name, ".") && countWildcards(name) > 0 {
			return true
		}
	}
	return false
}

func (o *outliner) homeIsPlain() bool {
	return strings.HasPrefix(o.home, "/") && !strings.ContainsAny(o.home, " \t\n*?[")
}

type argBuilder struct {
	value strings.Builder
	form  Form
}

func (o *outliner) addParts(b *argBuilder, parts []syntax.WordPart, escapes string) {
	for i, part := range parts {
		text, form := "", Unresolved
		switch part := part.(type) {
		case *syntax.Lit:
			text, form = unquote(o.src, parts[i:i+1], escapes).Value, Literal
			// A shell joins "$", a backslash, a line break and "(" into a substitution.
			o.disputed = o.disputed || strings.Contains(o.written(part), "$\\\n") || strings.HasSuffix(text, "$") && o.continuesAfter(part)
		case *syntax.SglQuoted:
			if !part.Dollar {
				text, form = unquote(o.src, parts[i:i+1], escapes).Value, Literal
			}
		case *syntax.DblQuoted:
			if !part.Dollar {
				o.addParts(b, part.Parts, escapesInQuotes)
				continue
			}
		case *syntax.ParamExp:
			switch written := o.written(part); {
			case written == "$?":
				text, form = "0", Status
			case (written == "$HOME" || written == "${HOME}") && o.homeIsPlain() && !o.continuesAfter(part):
				text, form = o.home, Literal
			}
		case *syntax.CmdSubst:
			if body, ok := o.quotedText(part); ok && escapes == escapesInQuotes {
				text, form = strings.TrimRight(body, "\n"), Literal
			}
		}
		b.value.WriteString(text)
		b.form = max(b.form, form)
	}
}

func (o *outliner) written(node syntax.Node) string { return o.src.slice(o.src.bounds(node)).Value }

func (o *outliner) continuesAfter(node syntax.Node) bool {
	_, end := o.src.bounds(node)
	return strings.HasPrefix(o.src.Value[end:], "\\\n")
}

// quotedText reads $(cat <<'EOF' … EOF), with which agents pass a text of several lines.
func (o *outliner) quotedText(subst *syntax.CmdSubst) (string, bool) {
	if len(subst.Stmts) != 1 || len(subst.Stmts[0].Redirs) != 1 {
		return "", false
	}
	redirect := subst.Stmts[0].Redirs[0]
	if redirect.Op != syntax.Hdoc {
		return "", false
	}
	body, ok := o.document(redirect)
	if !ok {
		return "", false
	}
	// Nothing but these words may stand around the body.
	delimiter := o.written(redirect.Word)
	opening, rest, _ := strings.Cut(o.written(subst), "\n")
	closing, found := strings.CutPrefix(rest, body+strings.Trim(delimiter, `'"`)+"\n")
	opens := strings.Join(strings.Fields(strings.Replace(opening, "<<", " << ", 1)), " ") == "$(cat << "+delimiter
	return body, opens && found && strings.TrimSpace(closing) == ")" && !escapesOldBash(body)
}

// document returns the body of a here-document in which nothing is expanded.
func (o *outliner) document(redirect *syntax.Redirect) (body string, ok bool) {
	written := o.written(redirect.Word)
	delimiter := strings.Trim(written, `'"`)
	if delimiter == "" || strings.ContainsFunc(delimiter, isNotNameRune) {
		return "", false
	}
	if redirect.Hdoc == nil {
		return "", true
	}
	// The parser counts the delimiter's line as a part of the body.
	body = strings.TrimSuffix(o.written(redirect.Hdoc), delimiter)
	for line := range strings.Lines(body) {
		// Inside a substitution, Bash also ends the document at "EOF)".
		if strings.HasPrefix(strings.TrimLeft(line, "\t"), delimiter) {
			return "", false
		}
	}
	return body, written != delimiter || !strings.ContainsAny(body, "$`\\")
}

// escapesOldBash reports whether the Bash 3.2 of macOS, which only counts parentheses outside quotes, would end the
// substitution inside this body and find code in the rest of it.
func escapesOldBash(body string) bool {
	var quote byte
	for i, depth := 0, 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"' || c == '`':
			quote = c
		case c == '(':
			depth++
		case c == ')' && depth == 0:
			return strings.ContainsAny(body[i:], "\"`$")
		case c == ')':
			depth--
		}
	}
	return false
}
