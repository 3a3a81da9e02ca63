package shell

import (
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// Link says how the steps of a Step are joined.
type Link uint8

// The links.
const (
	Simple   Link = iota // one simple command
	Opaque               // syntax that is not followed, such as a loop
	Sequence             // ; or a line break
	And                  // &&, between two steps
	Or                   // ||, between two steps
	Pipe                 // |, between two steps
	Subshell             // ( ), around a sequence
)

// Step is the outline of a command line, or of a piece of one.
type Step struct {
	Link       Link
	Start, End int
	Steps      []Step

	Assigns         []Arg // each as NAME=value
	Args            []Arg
	Inputs, Outputs []Arg // the files of its redirections, apart from /dev/null
}

// maxLinks bounds the depth of an outline, which a chain of && adds to with each link.
const maxLinks = 256

// Outline splits shell text into its simple commands. home is what "~" stands for, if that is known.
func Outline(text, home string) Step {
	whole := Step{Link: Opaque, End: len(text)}
	if strings.ContainsAny(text, "\r\x00") || !utf8.ValidString(text) {
		return whole
	}
	file, err := parse(text)
	if err != nil || len(file.Stmts) == 0 {
		return whole
	}
	o := outliner{src: Text{Value: text}, home: home}
	outline := o.sequence(file.Stmts, 0)
	o.comments(file.Last)
	if o.disputed {
		return whole
	}
	return outline
}

type outliner struct {
	src  Text
	home string
	// disputed is set by text that a shell may split otherwise than the parser does.
	disputed bool
}

// comments looks for a backslash, with which the parser may carry a command on to the next line. A shell does not.
func (o *outliner) comments(comments []syntax.Comment) {
	o.disputed = o.disputed || slices.ContainsFunc(comments, func(c syntax.Comment) bool {
		start := offset(c.Hash)
		line, _, _ := strings.Cut(o.src.Value[start:], "\n")
		return strings.HasSuffix(line, `\`) || start > 0 && !strings.ContainsRune(" \t\n;", rune(o.src.Value[start-1]))
	})
}

func (o *outliner) sequence(stmts []*syntax.Stmt, depth int) Step {
	step := Step{Link: Sequence}
	for _, stmt := range stmts {
		step.Steps = append(step.Steps, o.statement(stmt, depth+1))
	}
	return step
}

func (o *outliner) statement(stmt *syntax.Stmt, depth int) Step {
	o.comments(stmt.Comments)
	step := Step{Link: Opaque}
	step.Start, step.End = o.span(stmt)
	opaque := step
	if depth > maxLinks || stmt.Background || stmt.Coprocess || stmt.Negated || !o.redirections(&step, stmt.Redirs) {
		return opaque
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
		step.Link = Simple
	case *syntax.CallExpr:
		step.Link = Simple
		for _, assign := range cmd.Assigns {
			step.Assigns = append(step.Assigns, o.assignment(assign))
		}
		for _, word := range cmd.Args {
			step.Args = append(step.Args, o.arg(word))
		}
	case *syntax.DeclClause:
		step.Link, step.Args = Simple, []Arg{{Value: cmd.Variant.Value}}
		for _, assign := range cmd.Args {
			step.Args = append(step.Args, o.assignment(assign))
		}
	case *syntax.BinaryCmd:
		step.Link, step.Steps = linkOf(cmd), []Step{o.statement(cmd.X, depth+1), o.statement(cmd.Y, depth+1)}
	case *syntax.Subshell:
		o.comments(cmd.Last)
		step.Link, step.Steps = Subshell, o.sequence(cmd.Stmts, depth).Steps
	case *syntax.Block:
		o.comments(cmd.Last)
		step.Link, step.Steps = Sequence, o.sequence(cmd.Stmts, depth).Steps
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			step.Link, step.Steps = Sequence, []Step{o.statement(cmd.Stmt, depth+1)}
		}
	}
	if step.Link != Simple && (len(step.Steps) == 0 || len(step.Inputs)+len(step.Outputs) > 0) {
		return opaque
	}
	return step
}

func linkOf(cmd *syntax.BinaryCmd) Link {
	switch {
	case isPipe(cmd):
		return Pipe
	case cmd.Op == syntax.AndStmt:
		return And
	}
	return Or
}

// span leaves out the statement's semicolon, and the bodies of its here-documents, which other commands may precede.
func (o *outliner) span(stmt *syntax.Stmt) (start, end int) {
	start = min(offset(stmt.Pos()), len(o.src.Value))
	if stmt.Cmd != nil {
		_, end = o.src.bounds(stmt.Cmd)
	}
	for _, redirect := range stmt.Redirs {
		_, last := o.src.bounds(redirect.Word)
		end = max(end, last)
	}
	return start, max(start, end)
}

// redirections reports false if one of them cannot be worked out.
func (o *outliner) redirections(step *Step, redirects []*syntax.Redirect) bool {
	for _, redirect := range redirects {
		if redirect.N != nil && !isDescriptor(redirect.N.Value) {
			return false
		}
		target, known := o.arg(redirect.Word), true
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			_, known = o.document(redirect)
		case syntax.WordHdoc:
			known = target.Form != Unresolved
		case syntax.DplOut, syntax.DplIn:
			known = target.Form == Literal && isDescriptor(target.Value)
		case syntax.RdrIn:
			step.Inputs = appendFile(step.Inputs, target)
		case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
			step.Outputs = appendFile(step.Outputs, target)
			// To a POSIX shell "a &>f b" is two commands.
			_, end := o.src.bounds(redirect.Word)
			known = end == step.End || redirect.Op != syntax.RdrAll && redirect.Op != syntax.AppAll
		default:
			known = false
		}
		if !known {
			return false
		}
	}
	return true
}

func isDescriptor(word string) bool { return word == "0" || word == "1" || word == "2" }

func appendFile(files []Arg, file Arg) []Arg {
	if file == (Arg{Value: "/dev/null"}) {
		return files
	}
	return append(files, file)
}
