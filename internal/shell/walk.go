package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// script walks a whole script: the input, or one nested in it.
func (a *analyzer) script(src Text) {
	if a.scriptDepth > maxScriptDepth {
		a.giveUp(src)
		return
	}
	a.scriptDepth++
	defer func() { a.scriptDepth-- }()
	if words := plainWords(src); words != nil {
		a.call(words)
		return
	}
	if strings.Contains(src.Value, "\x00") {
		a.flag(pb.Risk_RISK_UNPARSED) // some shells drop a NUL, others stop at it
	}
	file, err := parse(src.Value)
	if err != nil {
		// A shell runs the lines before the one that it refuses.
		cut := 0
		if refusal := (syntax.ParseError{}); errors.As(err, &refusal) {
			cut = strings.LastIndexByte(src.Value[:min(offset(refusal.Pos), len(src.Value))], '\n') + 1
		}
		file, err = parse(src.Value[:cut])
		if err != nil || strings.HasSuffix(src.Value[:cut], "\\\n") {
			a.giveUp(src)
			return
		}
		a.giveUp(src.from(cut))
		src = src.slice(0, cut)
	}
	outer := a.src
	a.src = src
	a.children(file)
	a.src = outer
}

// children visits what is directly inside parent.
func (a *analyzer) children(parent syntax.Node) {
	syntax.Walk(parent, func(node syntax.Node) bool {
		if node != nil && node != parent {
			a.visit(node)
		}
		return node == parent
	})
}

func (a *analyzer) visit(node syntax.Node) {
	if a.nesting >= maxNesting {
		a.giveUp(a.written(node))
		return
	}
	a.nesting++
	switch node := node.(type) {
	case *syntax.Stmt:
		a.statement(node)
	case *syntax.BinaryCmd:
		a.chain(node)
	case *syntax.CallExpr:
		for _, assign := range node.Assigns {
			a.assignment(assign)
		}
		args := make([]Word, len(node.Args))
		for i, arg := range node.Args {
			args[i] = a.word(arg, escapesAnything)
		}
		a.call(args)
	case *syntax.Assign:
		a.assignment(node)
	case *syntax.WordIter:
		for _, item := range node.Items {
			word := a.word(item, escapesAnything)
			a.noteValue(node.Name.Value, word)
			word.Name = node.Name.Value
			a.keepDocument(word) // "for KEY in a b" lists no secrets
		}
	case *syntax.Word:
		word := a.word(node, escapesAnything)
		word.Kind = Document
		a.keep(word)
	case *syntax.Comment:
		a.comment(node)
	default:
		a.paintSyntax(node)
		a.children(node)
	}
	a.nesting--
}

func (a *analyzer) written(node syntax.Node) Text { return a.src.slice(a.src.bounds(node)) }

func (a *analyzer) comments(comments []syntax.Comment) {
	for i := range comments {
		a.comment(&comments[i])
	}
}

func (a *analyzer) comment(comment *syntax.Comment) {
	text := a.written(comment)
	// In a nested script it stays a string: greying it out would rest on a guess about who reads that script.
	if a.scriptDepth == 1 && text.extents == nil {
		a.paint(text, ClassComment)
	}
	a.keep(Word{Text: text, Kind: Document})
}

func (a *analyzer) statement(stmt *syntax.Stmt) {
	a.comments(stmt.Comments)
	a.paintSyntax(stmt)
	outer, downloads := a.stdin, a.downloads
	var document *Word
	var outputs []*syntax.Redirect
	for _, redirect := range stmt.Redirs {
		a.paintSyntax(redirect)
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
			if document != nil {
				a.keepDocument(*document)
			}
			document = a.document(redirect)
			a.stdin = stdin{document: document}
		case syntax.RdrIn:
			file := a.word(redirect.Word, escapesAnything)
			a.stdin = stdin{file: &file}
			a.flagRedirect(redirect.Op, file)
			a.keepDocument(file)
		default:
			outputs = append(outputs, redirect)
		}
	}
	if stmt.Cmd != nil {
		a.visit(stmt.Cmd)
	}
	if i := slices.IndexFunc(outputs, isOutputToFile); i >= 0 {
		a.noteDestination(unquote(a.src, outputs[i].Word.Parts, escapesAnything).Value, document)
	}
	if document != nil {
		a.keepDocument(*document)
	}
	a.stdin = stdin{piped: true, fetched: outer.fetched || a.downloads > downloads} // for >(...)
	for _, redirect := range outputs {
		file := a.word(redirect.Word, escapesAnything)
		a.noteWritten(file.Value, a.stdin.fetched)
		a.flagRedirect(redirect.Op, file)
		a.keepDocument(file)
	}
	a.stdin = outer
}

func (a *analyzer) keepDocument(word Word) {
	if word.Kind != code {
		word.Kind = Document
		a.keep(word)
	}
}

// document reads a here-document or here-string.
func (a *analyzer) document(redirect *syntax.Redirect) *Word {
	var body Word
	switch {
	case redirect.Op == syntax.WordHdoc:
		body = a.word(redirect.Word, escapesAnything)
	case redirect.Hdoc == nil:
	case strings.ContainsAny(a.written(redirect.Word).Value, `'"\`):
		body.Text = a.written(redirect.Hdoc)
	default:
		body = a.word(redirect.Hdoc, escapesInDocuments)
	}
	body.Heredoc = redirect.Op != syntax.WordHdoc
	return &body
}

// chain walks a list or pipeline. The tree leans left and is as deep as the chain is long, so it is flattened first.
func (a *analyzer) chain(last *syntax.BinaryCmd) {
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		link, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || len(left.Redirs) > 0 || isPipe(link) != isPipe(last) {
			break
		}
		a.comments(left.Comments)
		a.paintSyntax(left)
		links = append(links, link)
	}
	outer, downloads := a.stdin, a.downloads
	a.visit(links[len(links)-1].X)
	for _, link := range slices.Backward(links) {
		a.paintSyntax(link)
		if isPipe(link) {
			a.stdin = stdin{piped: true, fetched: outer.fetched || a.downloads > downloads, echoed: a.echoed, relayed: a.relayed}
		}
		a.echoed, a.relayed = nil, ""
		a.visit(link.Y)
	}
	a.stdin = outer
}

func isPipe(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }

func (a *analyzer) assignment(assign *syntax.Assign) {
	if assign.Index != nil {
		a.visit(assign.Index)
	}
	switch {
	case assign.Array != nil:
		a.array(assign.Name.Value, assign.Array)
	case assign.Value == nil:
	case assign.Name != nil:
		a.assign(assign.Name.Value, a.word(assign.Value, escapesAnything))
	default: // export "NAME=value"
		if word := a.word(assign.Value, escapesAnything); !a.environment(&word) {
			a.keep(word)
		}
	}
}

func (a *analyzer) array(name string, array *syntax.ArrayExpr) {
	a.comments(array.Last)
	var after string
	for _, element := range array.Elems {
		a.comments(element.Comments)
		if element.Index != nil {
			a.visit(element.Index)
		}
		if element.Value != nil {
			word := a.word(element.Value, escapesAnything)
			word.After, after = after, word.Value
			a.assign(name, word)
		}
	}
}

// word walks the substitutions in a word, and returns its value.
func (a *analyzer) word(word *syntax.Word, escapes string) Word {
	downloads, fileReads := a.downloads, a.fileReads
	a.expansions(word.Parts, false)
	result := Word{Text: unquote(a.src, word.Parts, escapes), fetched: a.downloads > downloads, embedsFile: a.fileReads > fileReads}
	if escapes == escapesAnything && strings.ContainsAny(result.Value, "{*?[") {
		shape := unquotedShape(a.src, word)
		result.pattern = hasGlob(shape) || hasBraces(shape)
		result.MayRun = hasBraces(shape)
	}
	return result
}

func (a *analyzer) expansions(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
		case *syntax.SglQuoted:
			a.paint(a.written(part), ClassString)
		case *syntax.DblQuoted:
			a.paint(a.written(part), ClassString)
			a.expansions(part.Parts, true)
		case *syntax.CmdSubst:
			a.substitution(part, quoted)
		case *syntax.ParamExp:
			a.parameter(part)
		case *syntax.ProcSubst:
			a.paintSyntax(part)
			a.children(part)
		case *syntax.ExtGlob:
			// The parser does not look inside the pattern, but a shell does.
			if pattern := a.written(part); strings.ContainsAny(pattern.Value, "`$<>") {
				a.giveUp(pattern)
			}
		default:
			a.paint(a.written(part), ClassExpansion)
			a.children(part)
		}
	}
}

func (a *analyzer) substitution(subst *syntax.CmdSubst, quoted bool) {
	written := a.written(subst)
	a.paint(written, 0)
	a.paintSyntax(subst)
	if !subst.Backquotes || len(written.Value) < 2 || !strings.Contains(written.Value, `\`) {
		a.children(subst)
		return
	}
	// Backquotes take one level of backslashes away before their inside is read.
	escapes := escapesInDocuments
	if quoted {
		escapes = escapesInQuotes
	}
	var inside textBuilder
	inside.unescaped(written.slice(1, len(written.Value)-1), escapes)
	a.script(inside.text())
}

func (a *analyzer) parameter(param *syntax.ParamExp) {
	a.paint(a.written(param), ClassExpansion)
	if param.Exp == nil || param.Exp.Word == nil || param.Param == nil || param.Index != nil || a.nesting >= maxNesting {
		a.children(param)
		return
	}
	a.nesting++
	operand := a.word(param.Exp.Word, escapesAnything)
	a.nesting--
	switch param.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		a.assign(param.Param.Value, operand)
	case syntax.OtherParamOps:
		if operand.Value == "P" { // prompt expansion runs the substitutions in the value
			a.noteVariable(param.Param.Value, runs)
		}
	default:
		a.keepDocument(operand)
	}
}
