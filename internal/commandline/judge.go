package commandline

import "github.com/approvald/approvald/internal/shell"

// Judge splits shell text into its parts and judges each by the text alone. approvald calls JudgeAction instead.
func Judge(text string, at Place) Line {
	argv, simple := shell.SimpleCommand(text)
	if !simple {
		return unclear(text)
	}
	return Line{Parts: []Part{{End: len(text), Args: argv, Dir: at.Dir, Risks: shell.Risks(text)}}}
}
