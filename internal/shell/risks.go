package shell

import (
	"slices"
	"strconv"
	"strings"
)

// Risk is something in a command that deserves a second look. It is a hint: a command with none can still do harm.
type Risk int

// The risks that Risks reports.
const (
	// RiskDownloadToShell is code that is fetched from the network and run.
	RiskDownloadToShell Risk = iota + 1
	// RiskRecursiveDelete is the removal of a whole tree.
	RiskRecursiveDelete
	// RiskPrivilegeChange is running as another user, or handing out rights.
	RiskPrivilegeChange
	// RiskInlineCode is code given to a shell or interpreter in an argument or on its standard input.
	RiskInlineCode
	// RiskForcePush is a git push that may overwrite history.
	RiskForcePush
	// RiskUnparsed is text that could not be read to the end, so other risks may be missing.
	RiskUnparsed
)

// Risks returns the risks in shell text, in order and without repeats.
func Risks(text string) []Risk {
	a := analyzer{input: text}
	a.script(Text{Value: text})
	var risks []Risk
	for risk := RiskDownloadToShell; risk <= RiskUnparsed; risk++ {
		if a.risks&(1<<risk) != 0 {
			risks = append(risks, risk)
		}
	}
	return risks
}

func (a *analyzer) flag(risk Risk) { a.risks |= 1 << risk }

func (a *analyzer) flagIf(condition bool, risk Risk) {
	if condition {
		a.flag(risk)
	}
}

// flagProgram notes what a program does by itself, apart from any command that it runs.
func (a *analyzer) flagProgram(name string, args []Word) {
	switch name {
	case "curl", "wget", "wget2", "fetch", "aria2c", "http", "https", "xh", "nc", "ncat", "netcat", "socat":
		a.download(name, args)
	case "tee":
		for _, arg := range args {
			a.noteWritten(arg.Value, a.stdin.fetched)
		}
	case "rm":
		a.flagIf(isRecursive(args), RiskRecursiveDelete)
	case "awk", "gawk", "mawk":
		a.flagIf(slices.ContainsFunc(args, func(arg Word) bool { return strings.Contains(arg.Value, "system(") }), RiskInlineCode)
	case "rimraf":
		a.flag(RiskRecursiveDelete)
	case "aws", "gsutil", "gcloud", "hdfs", "mc":
		a.flagIf(hasArgument(args, "rm") && isRecursive(args), RiskRecursiveDelete)
	case "rsync":
		a.flagIf(slices.ContainsFunc(args, func(arg Word) bool { return strings.HasPrefix(arg.Value, "--del") }), RiskRecursiveDelete)
	case "git":
		a.git(args)
	case "sudo", "sudoedit", "doas", "su", "sg", "pkexec", "runuser", "run0", "gosu", "su-exec", "setpriv", "nsenter", "chroot", "newgrp",
		"setcap", "visudo", "usermod", "gpasswd", "passwd", "chpasswd", "chown", "chgrp":
		a.flag(RiskPrivilegeChange)
	case "chmod":
		_, operands := options{}.anywhere(args)
		a.flagIf(len(operands) > 0 && handsOutRights(operands[0].Value), RiskPrivilegeChange)
	}
}

func hasArgument(args []Word, value string) bool {
	return slices.ContainsFunc(args, func(arg Word) bool { return arg.Value == value })
}

func isRecursive(args []Word) bool {
	given, _ := options{}.anywhere(args)
	return slices.ContainsFunc(given, func(o option) bool {
		return o.name == "R" || abbreviates(o.name, "recursive")
	})
}

// handsOutRights reports a chmod mode that sets a set-id bit, or lets everybody write.
func handsOutRights(mode string) bool {
	if bits, err := strconv.ParseUint(mode, 8, 16); err == nil {
		return bits&0o6002 != 0
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if i := strings.IndexAny(clause, "+="); i >= 0 {
			who, what := clause[:i], clause[i:]
			if strings.Contains(what, "s") || (strings.ContainsAny(who, "oa") && strings.Contains(what, "w")) {
				return true
			}
		}
	}
	return false
}

func (a *analyzer) git(args []Word) {
	_, command := options{short: "Cc", long: "git-dir work-tree namespace config-env"}.split(args)
	if len(command) == 0 {
		return
	}
	given, operands := options{short: "oe", long: "push-option repo receive-pack exec exclude"}.anywhere(command[1:])
	switch command[0].Value {
	case "push":
		forced := slices.ContainsFunc(given, func(o option) bool {
			return o.name == "f" || o.name == "force" || strings.HasPrefix(o.name, "force-w") || abbreviates(o.name, "mirror")
		})
		a.flagIf(forced || slices.ContainsFunc(operands, func(ref *Word) bool { return strings.HasPrefix(ref.Value, "+") }), RiskForcePush)
	case "clean":
		a.flagIf(given.has("d") && !given.has("n dry-run"), RiskRecursiveDelete)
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
