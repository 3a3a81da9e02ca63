package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Survey is everything that shell text may run, wherever in it that stands.
type Survey struct {
	// Commands are in the order of the text. An Unresolved argument keeps its expansions as they were written.
	Commands [][]Arg
	// Inputs and Outputs are the files of all redirections.
	Inputs, Outputs []Arg
	// Blind is whether it may also run commands that are not in the text.
	Blind bool
}

// TakeSurvey also looks inside wrappers, substitutions and nested scripts.
func TakeSurvey(text string) Survey {
	var s Survey
	var interprets bool
	type script struct{ start, size int }
	seen := map[script]bool{}
	a := analyzer{input: text}
	a.onRun = func(words []Word) {
		args := make([]Arg, len(words))
		for i, word := range words {
			args[i] = spell(text, word)
		}
		s.Commands = append(s.Commands, args)
		language, known := languageNamed(programName(args[0].Value))
		interprets = interprets || known && !language.isShell
		s.Blind = s.Blind || args[0].Form != Literal
		if a.src.Value == "" {
			return
		}
		if start, _ := a.src.Source(0); !seen[script{start, len(a.src.Value)}] {
			seen[script{start, len(a.src.Value)}] = true
			s.addRedirections(text, a.src)
		}
	}
	a.script(Text{Value: text})
	if len(s.Commands) == 0 {
		s.addRedirections(text, Text{Value: text})
	}
	s.Blind = s.Blind || a.untraced || len(a.variables) > 0 || slices.ContainsFunc(Risks(text), func(risk pb.Risk) bool {
		return risk == pb.Risk_RISK_UNPARSED || risk == pb.Risk_RISK_DOWNLOAD_TO_SHELL || risk == pb.Risk_RISK_INLINE_CODE && interprets
	})
	return s
}

func (s *Survey) addRedirections(input string, src Text) {
	file, err := parse(src.Value)
	if err != nil {
		return
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		redirect, ok := node.(*syntax.Redirect)
		if !ok {
			return true
		}
		switch target := spell(input, Word{Text: unquote(src, redirect.Word.Parts, escapesAnything)}); redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		case syntax.RdrIn:
			s.Inputs = append(s.Inputs, target)
		default:
			s.Outputs = append(s.Outputs, target)
		}
		return true
	})
}

// longestExpansion bounds what is kept of each, since substitutions inside each other would be copied again and again.
const longestExpansion = 64

func spell(input string, word Word) Arg {
	if !word.hasUnknown() {
		if word.pattern {
			return Arg{Value: word.Value, Form: Glob}
		}
		return Arg{Value: word.Value}
	}
	var value strings.Builder
	for i := range len(word.Value) {
		if word.Value[i] != Unknown {
			value.WriteByte(word.Value[i])
			continue
		}
		start, end := word.Source(i)
		value.WriteString(input[start:min(max(start, end), start+longestExpansion)])
	}
	return Arg{Value: value.String(), Form: Unresolved}
}

// IsWrapper reports whether a survey follows this program to the command that it runs.
func IsWrapper(program string) bool {
	_, known := wrapperNamed(program)
	return known
}
