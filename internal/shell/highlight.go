package shell

import "mvdan.cc/sh/v3/syntax"

// paintSyntax classes the keywords and operators that belong to node itself.
func (a *analyzer) paintSyntax(node syntax.Node) {
	if a.classes == nil {
		return
	}
	switch node := node.(type) {
	case *syntax.Stmt:
		if node.Negated {
			a.paintToken(ClassOperator, node.Position, "!")
		}
		a.paintToken(ClassOperator, node.Semicolon, ";", "&")
	case *syntax.BinaryCmd:
		a.paintToken(ClassOperator, node.OpPos, node.Op.String())
	case *syntax.Redirect:
		a.paintToken(ClassOperator, node.OpPos, node.Op.String())
		if node.N != nil {
			a.paint(a.written(node.N), ClassOperator)
		}
	case *syntax.Subshell:
		a.paintPair(ClassOperator, node.Lparen, "(", node.Rparen, ")")
	case *syntax.Block:
		a.paintPair(ClassOperator, node.Lbrace, "{", node.Rbrace, "}")
	case *syntax.ArithmCmd:
		a.paintPair(ClassOperator, node.Left, "((", node.Right, "))")
	case *syntax.CmdSubst:
		a.paintToken(ClassExpansion, node.Left, "$(", "${", "`")
		a.paintToken(ClassExpansion, node.Right, ")", "}", "`")
	case *syntax.ProcSubst:
		a.paintPair(ClassExpansion, node.OpPos, node.Op.String(), node.Rparen, ")")
	case *syntax.IfClause:
		a.paintToken(ClassKeyword, node.Position, "if", "elif", "else")
		a.paintPair(ClassKeyword, node.ThenPos, "then", node.FiPos, "fi")
	case *syntax.WhileClause:
		a.paintToken(ClassKeyword, node.WhilePos, "while", "until")
		a.paintPair(ClassKeyword, node.DoPos, "do", node.DonePos, "done")
	case *syntax.ForClause:
		a.paintToken(ClassKeyword, node.ForPos, "for", "select")
		a.paintPair(ClassKeyword, node.DoPos, "do", node.DonePos, "done")
		if loop, ok := node.Loop.(*syntax.WordIter); ok {
			a.paintToken(ClassKeyword, loop.InPos, "in")
		}
	case *syntax.CaseClause:
		a.paintToken(ClassKeyword, node.Case, "case")
		a.paintPair(ClassKeyword, node.In, "in", node.Esac, "esac")
	case *syntax.CaseItem:
		a.paintToken(ClassOperator, node.OpPos, node.Op.String())
	case *syntax.TestClause:
		a.paintPair(ClassKeyword, node.Left, "[[", node.Right, "]]")
	case *syntax.FuncDecl:
		if node.RsrvWord {
			a.paintToken(ClassKeyword, node.Position, "function")
		}
	case *syntax.TimeClause:
		a.paintToken(ClassKeyword, node.Time, "time")
	case *syntax.CoprocClause:
		a.paintToken(ClassKeyword, node.Coproc, "coproc")
	case *syntax.LetClause:
		a.paintToken(ClassProgram, node.Let, "let")
	case *syntax.DeclClause:
		a.paint(a.written(node.Variant), ClassProgram)
	}
}

func (a *analyzer) paintPair(class Class, left syntax.Pos, opening string, right syntax.Pos, closing string) {
	a.paintToken(class, left, opening)
	a.paintToken(class, right, closing)
}

// paintToken classes whichever of the spellings is written at pos.
func (a *analyzer) paintToken(class Class, pos syntax.Pos, spellings ...string) {
	if !pos.IsValid() {
		return
	}
	for _, spelling := range spellings {
		if start, end := offset(pos), offset(pos)+len(spelling); end <= len(a.src.Value) && a.src.Value[start:end] == spelling {
			a.paint(a.src.slice(start, end), class)
			return
		}
	}
}
