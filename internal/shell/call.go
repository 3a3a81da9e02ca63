package shell

import (
	"slices"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// call walks one simple command.
func (a *analyzer) call(args []Word) {
	a.echoed, a.relayed = nil, ""
	a.run(args)
	if a.wantData {
		a.calls = append(a.calls, args)
	}
}

// run looks at the program args[0], and at whatever that program runs in turn.
func (a *analyzer) run(args []Word) {
	if len(args) == 0 {
		return
	}
	if a.nesting >= maxNesting {
		a.giveUp(takeAsCode(args))
		return
	}
	a.nesting++
	defer func() { a.nesting-- }()

	if a.onRun != nil {
		a.onRun(args)
	}
	program, args := &args[0], args[1:]
	program.Kind = code
	a.paint(program.Text, ClassProgram)
	a.expose(program.Text, runs)
	if strings.Contains(program.Value, "/") || program.fetched {
		a.runFile(*program)
	}
	a.flagIf(a.stdin.fetched && strings.IndexByte(baseName(program.Value), Unknown) >= 0, pb.Risk_RISK_DOWNLOAD_TO_SHELL) // | $SHELL
	if program.pattern {
		a.untraced = true
		a.flag(pb.Risk_RISK_UNPARSED) // {rm,-rf,/} and /bin/r? name their program only once they are expanded
	}
	name := programName(program.Value)
	for i := range args {
		args[i].Program = name
	}
	if a.wantData {
		a.noteCall(name, program, args)
	}
	a.flagProgram(*program, name, args)

	if wrapper, ok := wrapperNamed(name); ok {
		a.untraced = a.untraced || (name == "xargs" && a.stdin.echoed != nil)
		a.unwrap(wrapper, args)
		return
	}
	if language, ok := languageNamed(name); ok {
		a.interpret(language, args)
		return
	}
	switch name {
	case "eval":
		a.flag(pb.Risk_RISK_INLINE_CODE)
		if len(args) > 0 && args[0].Value == "--" {
			args = args[1:]
		}
		a.runScript(args)
	case "trap":
		if _, operands := (options{}).split(args); len(operands) > 1 {
			a.runScript(operands[:1])
		}
	case "alias":
		for i := range args {
			a.runScriptFrom(&args[i], strings.IndexByte(args[i].Value, '=')+1)
		}
	case "source", ".":
		a.runOperand(args, true)
	case "find":
		a.find(args)
	case "echo", "printf":
		a.echoed = args
	case "grep", "rg", "man", "which", "type":
	default:
		a.runEmbedded(name, args)
	}
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// programName is lower case because the usual file systems of macOS and Windows run RM as rm.
func programName(path string) string {
	return strings.TrimSuffix(strings.ToLower(baseName(path)), ".exe")
}

// takeAsCode joins words with blanks, as eval and ssh do, and withdraws them from the data.
func takeAsCode(words []Word) Text {
	if len(words) == 1 {
		words[0].Kind = code
		return words[0].Text
	}
	var joined textBuilder
	for i := range words {
		if i > 0 {
			joined.add(' ', Text{})
		}
		joined.verbatim(words[i].Text)
		words[i].Kind = code
	}
	return joined.text()
}

// runScript walks words as one script.
func (a *analyzer) runScript(words []Word) {
	if slices.ContainsFunc(words, func(word Word) bool { return word.fetched }) {
		a.flag(pb.Risk_RISK_DOWNLOAD_TO_SHELL)
	}
	script := takeAsCode(words)
	a.expose(script, mayRun)
	a.script(script)
}

// runScriptFrom walks the end of a word as a script, as in --command=SCRIPT.
func (a *analyzer) runScriptFrom(word *Word, start int) {
	word.Kind = code
	a.runScript([]Word{{Text: word.from(start), fetched: word.fetched}})
}

// runOperand handles a shell or interpreter that is given a file, or none and so reads its standard input.
func (a *analyzer) runOperand(operands []Word, isShell bool) {
	if len(operands) == 0 || slices.Contains([]string{"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"}, operands[0].Value) {
		a.runStdin(isShell)
		return
	}
	operands[0].Kind = code
	a.runFile(operands[0])
	a.expose(operands[0].Text, runs)
}

func (a *analyzer) runStdin(isShell bool) {
	in := a.stdin
	a.stdin = stdin{}
	defer func() { a.stdin = in }()
	switch {
	case in.file != nil:
		a.runFile(*in.file)
		a.expose(in.file.Text, runs)
	case in.document != nil:
		a.flag(pb.Risk_RISK_INLINE_CODE)
		if in.document.fetched {
			a.flag(pb.Risk_RISK_DOWNLOAD_TO_SHELL)
		}
		if isShell && in.document.Kind != code {
			a.runScriptFrom(in.document, 0)
		}
	case in.fetched:
		a.flag(pb.Risk_RISK_DOWNLOAD_TO_SHELL)
	case in.piped:
		a.flag(pb.Risk_RISK_INLINE_CODE)
		a.untraced = true
		if _, words := (options{}).split(in.echoed); isShell && len(words) > 0 && words[0].Kind != code {
			a.runScript(words)
		}
	}
}

func (a *analyzer) find(args []Word) {
	for i := 0; i < len(args); i++ {
		switch args[i].Value {
		case "-delete":
			a.flag(pb.Risk_RISK_RECURSIVE_DELETE)
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			i = start
			for i < len(args) && args[i].Value != ";" && (args[i].Value != "+" || args[i-1].Value != "{}") {
				i++
			}
			if start < i && programName(args[start].Value) == "rm" {
				a.flag(pb.Risk_RISK_RECURSIVE_DELETE)
			}
			a.run(args[start:i])
		}
	}
}

// runEmbedded finds a command among the arguments of a program that is not known to be a plain wrapper.
func (a *analyzer) runEmbedded(name string, args []Word) {
	if command := subcommandOperand(name, args); len(command) > 0 {
		a.run(command)
		return
	}
	for i := range args {
		if IsShell(baseName(args[i].Value)) && i+1 < len(args) && strings.HasPrefix(args[i+1].Value, "-") {
			if given, _ := shellOptions().split(args[i+1:]); given.has("c") {
				a.run(args[i:])
				return
			}
		}
	}
}
