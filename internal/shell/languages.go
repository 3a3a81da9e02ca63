package shell

import (
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// language describes how a shell or interpreter is told what to run.
type language struct {
	options
	isShell bool
	inline  string // options that carry code
	other   string // options with which it runs neither a file nor its standard input
}

// IsShell reports whether a program of this name is a Unix shell.
func IsShell(name string) bool {
	switch name {
	case "sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "rbash", "fish", "csh", "tcsh":
		return true
	}
	return false
}

func shellOptions() options { return options{short: "oO", long: "rcfile init-file", plus: true} }

func languageNamed(name string) (language, bool) {
	var l language
	name = strings.TrimRight(name, "0123456789.")
	switch name {
	case "python", "pypy":
		l = language{options: options{short: "cmWX", last: "cm"}, inline: "c", other: "m V version"}
	case "node", "nodejs", "bun", "tsx", "ts-node", "deno":
		l = language{options: options{short: "r", long: "require import loader"}, inline: "e p eval print", other: "v version c check"}
	case "perl":
		l = language{options: options{short: "eEI", attached: "iFMmxCdD"}, inline: "e E", other: "v"}
	case "ruby":
		l = language{options: options{short: "eIrCE", attached: "iFx"}, inline: "e", other: "version"}
	case "php":
		l = language{options: options{short: "rdcBRE"}, inline: "r B R E", other: "v S l"}
	case "lua", "luajit", "rscript", "osascript", "julia":
		l = language{options: options{short: "el"}, inline: "e eval", other: "v version"}
	case "pwsh", "powershell":
		l = language{options: options{attached: "cCeEfFnNwW"}}
	default:
		return language{options: shellOptions(), isShell: true, inline: "c command", other: "version n"}, IsShell(name)
	}
	return l, true
}

func (a *analyzer) interpret(l language, args []Word) {
	given, operands := l.split(args)
	if l.isShell && len(operands) > 1 && operands[0].Value == "-" && given.has(l.inline) {
		operands = operands[1:]
	}
	switch inline := given.has(l.inline) || hasInlineSpelling(args); {
	case inline && l.isShell:
		a.flag(pb.Risk_RISK_INLINE_CODE)
		if len(operands) == 0 { // xargs supplies the script
			a.runStdin(true)
			return
		}
		a.runScript(operands[:1])
	case inline:
		a.flag(pb.Risk_RISK_INLINE_CODE)
		for _, option := range given {
			if option.value != nil && listed(l.inline, option.name) {
				a.foreignCode(option.value)
				return
			}
		}
		if len(operands) > 0 {
			a.foreignCode(&operands[0])
		}
	case given.has(l.other):
	case l.isShell && given.has("s"):
		a.runStdin(true)
	default:
		a.runOperand(operands, l.isShell)
	}
}

func (a *analyzer) foreignCode(word *Word) {
	if word.fetched {
		a.flag(pb.Risk_RISK_DOWNLOAD_TO_SHELL)
	}
	word.Kind = Document
	a.expose(word.Text, mayRun)
}

// hasInlineSpelling recognises the interpreters whose arguments do not follow getopt.
func hasInlineSpelling(args []Word) bool {
	if len(args) == 0 {
		return false
	}
	switch args[0].Program {
	case "deno":
		return args[0].Value == "eval"
	case "pwsh", "powershell":
		for _, arg := range args {
			flag := strings.ToLower(arg.Value)
			if flag == "-file" || flag == "-f" {
				break
			}
			if len(flag) > 1 && (abbreviates(flag, "-command") || abbreviates(flag, "-encodedcommand")) {
				return true
			}
		}
	}
	return false
}
