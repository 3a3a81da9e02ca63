package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/approvald/approvald/internal/programs"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Risks returns the risk flags of shell text, in order and without repeats. They are hints: text with none can still do harm.
func Risks(text string) []pb.Risk {
	a := analyzer{input: text, wantRisks: true}
	a.script(Text{Value: text})
	slices.Sort(a.risks)
	return a.risks
}

func (a *analyzer) flag(risks ...pb.Risk) {
	for _, risk := range risks {
		if !slices.Contains(a.risks, risk) {
			a.risks = append(a.risks, risk)
		}
	}
}

func (a *analyzer) flagIf(condition bool, risk pb.Risk) {
	if condition {
		a.flag(risk)
	}
}

// flagProgram notes what a program does by itself, apart from any command that it runs.
func (a *analyzer) flagProgram(program Word, name string, args []Word) {
	switch name {
	case "curl", "wget", "wget2", "fetch", "aria2c", "http", "https", "xh", "nc", "ncat", "netcat", "socat":
		a.download(name, args)
	case "tee":
		for _, arg := range args {
			a.noteWritten(arg.Value, a.stdin.fetched)
		}
	case "cat", "base64", "tar", "gzip", "xxd", "head", "tail", "env":
		if len(args) > 0 || name == "env" || a.stdin.file != nil {
			a.fileReads++
		}
	}
	if !a.wantRisks {
		return
	}
	context := programs.Context{Dir: a.dir, Input: a.stdin.literal()}
	context.Streams = (a.stdin.file != nil && a.stdin.file.Value != "/dev/null") || (a.stdin.piped && context.Input == "")
	values := make([]string, len(args))
	for i, arg := range args {
		values[i], context.Embeds = arg.Value, context.Embeds || arg.embedsFile
	}
	switch {
	case name == "cd" && len(values) > 0:
		a.dir = programs.Resolve(a.dir, values[len(values)-1])
	case name == "cat" && len(values) == 0:
		a.relayed = context.Input
	case strings.HasPrefix(program.Value, "/etc/init.d/"):
		name = "service"
	}
	// Reading one long input again for each of many commands would take quadratic time.
	a.inputRead += len(context.Input)
	if a.inputRead > maxReaders*maxScriptDepth*len(a.input) {
		a.flag(pb.Risk_RISK_UNPARSED)
		a.wantRisks = false
	}
	risks, scripts := programs.Risks(name, values, context)
	a.flag(risks...)
	for _, script := range scripts {
		// A walk of its own, since such text stays data to masks and highlighting.
		nested := analyzer{input: script, wantRisks: true, scriptDepth: a.scriptDepth, nesting: a.nesting}
		nested.script(Text{Value: script})
		a.flag(nested.risks...)
	}
}

// literal returns the input as far as the command line spells it out.
func (in stdin) literal() string {
	if in.document != nil {
		return in.document.Value
	}
	_, words := (options{}).split(in.echoed)
	if in.echoed == nil {
		return in.relayed
	}
	var text strings.Builder
	for _, word := range words {
		text.WriteString(strings.ReplaceAll(word.Value, `\n`, "\n") + " ")
	}
	return text.String() + "\n"
}

// flagRedirect notes what a redirection reads or writes.
func (a *analyzer) flagRedirect(op syntax.RedirOperator, file Word) {
	switch {
	case !a.wantRisks:
	case op == syntax.RdrIn:
		a.fileReads++
		a.flag(programs.ReadRisks(a.dir, file.Value)...)
	default:
		a.flag(programs.WriteRisks(a.dir, file.Value)...)
	}
}

// download counts a download, and notes the files that it may be saved in.
func (a *analyzer) download(name string, args []Word) {
	a.downloads++
	output := options{short: "o", long: "output"}
	if name != "curl" {
		output = options{short: "Oo", long: "output-document"}
	}
	given, operands := output.anywhere(args)
	for _, option := range given {
		if option.value != nil && listed("o O output output-document", option.name) {
			a.noteWritten(option.value.Value[option.start:], true)
		}
	}
	if name != "curl" || given.has("O remote-name") {
		for _, url := range operands {
			path, _, _ := strings.Cut(url.Value, "?")
			a.noteWritten(path, true)
		}
	}
}
