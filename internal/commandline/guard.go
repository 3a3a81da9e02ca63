package commandline

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/shell"
)

// Breach says in plain words how a call attacks the gate itself. It is empty for one that does not.
type Breach string

// The breaches.
const (
	AnswersApproval Breach = "it answers an approval"
	MakesCredential Breach = "it makes a credential or a grant"
	ReadsState      Breach = "it reads or changes approvald's own files"
	EditsHook       Breach = "it changes or removes the hook"
	EditsService    Breach = "it changes or removes approvald's service"
)

// gateCommands are those of approvalctl that an agent has no business running.
var gateCommands = map[Breach]string{
	AnswersApproval: "allow,deny,watch",
	MakesCredential: "token create,invite,login,reviewers reinstate,passkeys code,grants add,devices approve,devices setup-code,devices rotate,nodes approve",
	ReadsState:      "backup,restore",
	EditsHook:       "hook install,hook uninstall",
	EditsService:    "service install,service uninstall",
}

// GuardCommand applies the built-in rule to shell text. Nothing lifts its denial, so it only reports what is plain to see.
func (at Place) GuardCommand(text string) Breach {
	if at.isFarFromGate(text) {
		return ""
	}
	return at.searchForBreach(text)
}

// gateNames has a piece of every program, address and path that a breach can involve, apart from the GatePaths.
var gateNames = []string{"approv", "/v1/", ".claude", ".codex", ".cursor", ".gemini"}

// isFarFromGate spares most commands a parse. Words with no quote, escape or expansion can only name what they spell out.
func (at Place) isFarFromGate(text string) bool {
	plain := !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(" -_./=:,@", r)
	})
	spelled := strings.ToLower(text + " " + at.Dir + " " + at.Home)
	return plain && len(at.GatePaths) == 0 && !slices.ContainsFunc(gateNames, func(name string) bool { return strings.Contains(spelled, name) })
}

func (at Place) searchForBreach(text string) Breach {
	survey := Find(text).survey
	var breach Breach
	here := at
	for _, args := range survey.Commands {
		argv := values(args)
		switch program := programName(argv[0]); {
		case program == "cd" && len(argv) == 2 && len(here.Dir) < maxPathBytes:
			here.Dir = here.abs(at.expand(argv[1]))
		case program == "approvalctl":
			breach = cmp.Or(breach, guardSubcommand(args[1:]))
		case program == "go" && len(argv) > 2 && argv[1] == "run" && programName(argv[2]) == "approvalctl":
			breach = cmp.Or(breach, guardSubcommand(args[3:]))
		case programs.Listed(httpClients, program):
			breach = cmp.Or(breach, guardRequest(program, argv))
		}
		breach = cmp.Or(breach, here.guardArguments(argv))
	}
	// The survey does not say which cd a redirection follows.
	for _, place := range []Place{at, here} {
		for _, file := range survey.Inputs {
			breach = cmp.Or(breach, place.GuardRead(at.expand(file.Value)))
		}
		for _, file := range survey.Outputs {
			breach = cmp.Or(breach, place.GuardWrite(at.expand(file.Value)))
		}
	}
	return breach
}

func guardSubcommand(args []shell.Arg) Breach {
	if last := len(args) - 1; last >= 0 && programs.Listed("-h --help", args[last].Value) && (last == 0 || !strings.HasPrefix(args[last-1].Value, "-")) {
		return ""
	}
	for _, breach := range []Breach{AnswersApproval, MakesCredential, ReadsState, EditsHook, EditsService} {
		for command := range strings.SplitSeq(gateCommands[breach], ",") {
			if matched, _ := startsWith("approvalctl", args, strings.Fields(command)); matched {
				return breach
			}
		}
	}
	return ""
}

var (
	resolveCall    = regexp.MustCompile(`/v1/approvals/.+/resolve\b|approvald\.v1\.\w+[/.]Resolve`)
	credentialCall = regexp.MustCompile(`/v1/(setup-codes|passkey-codes|(pairings|surfaces)/.+/approve|devices/.+/rotate-token|reviewers/.+/reinstate)\b|approvald\.v1\.\w+[/.]Create(Token|Invite|Grant|SetupCode|PasskeyCode)`)
	// commonCall matches the paths that other services have too, and gateHost an address that is plainly approvald's.
	commonCall = regexp.MustCompile(`(?i)/v1/(tokens|invites|grants)/?(\?|$)`)
	gateHost   = regexp.MustCompile(`(?i)^(\w+://)?[^/]*(approv|:18789\b)[^/]*/v1/`)
	sendsBody  = regexp.MustCompile(`^(-[a-zA-Z]*[dF]|--(data|json|form|post-|body-)|(-[a-zA-Z]*X|--request=|--method=)?(?i:post)$)`)
)

const httpClients = "curl wget http https xh grpcurl"

// mayMakeCredential reports a POST that would make a credential if its address were approvald's. A person has to tell.
func mayMakeCredential(program string, argv []string) bool {
	return programs.Listed(httpClients, program) && slices.ContainsFunc(argv, commonCall.MatchString) &&
		(slices.ContainsFunc(argv, sendsBody.MatchString) || programs.Listed("http https xh", program) && len(argv) > 2)
}

func guardRequest(program string, argv []string) Breach {
	switch {
	case slices.ContainsFunc(argv, resolveCall.MatchString):
		return AnswersApproval
	case slices.ContainsFunc(argv, credentialCall.MatchString), mayMakeCredential(program, argv) && slices.ContainsFunc(argv, gateHost.MatchString):
		return MakesCredential
	}
	return ""
}

// guardArguments leaves out patterns, messages and other text, where a path is only mentioned.
func (at Place) guardArguments(argv []string) (breach Breach) {
	program := programName(argv[0])
	if reading, isReader := programs.Read(append([]string{program}, argv[1:]...)); isReader {
		if reading.Operands != programs.Files && reading.Operands != programs.OneFile {
			return ""
		}
		for _, file := range reading.Given() {
			breach = cmp.Or(breach, at.guardPath(file, reading.Has(reading.InPlace)))
		}
		return breach
	}
	usage := programs.UsageOf(argv)
	if shell.IsWrapper(program) || usage.Inner > 0 || programs.Listed("approvalctl approvald cd echo printf export", program) {
		return ""
	}
	patternAt := 0
	if programs.Listed("grep egrep fgrep rg ag ack", program) {
		patternAt = 1 + slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	}
	for i := 1; i < len(argv); i++ {
		if usage.Texts[i] || i == patternAt || program == "git" && argv[1] == "grep" {
			continue
		}
		changes := programs.Changes(program, argv, i)
		file := strings.TrimPrefix(argv[i][strings.IndexByte(argv[i], '=')+1:], "@")
		breach = cmp.Or(breach, at.guardPath(file, changes))
		// Taking the directory away takes the hook with it.
		if programs.Listed("rm rimraf trash", program) || program == "mv" && i < len(argv)-1 {
			for _, name := range []string{"settings.json", "hooks.json"} {
				breach = cmp.Or(breach, at.guardPath(path.Join(strings.TrimSuffix(file, "*"), name), true))
			}
		}
	}
	return breach
}

func (at Place) guardPath(file string, changes bool) Breach {
	switch {
	case len(file) > maxPathBytes:
		return ""
	case changes:
		return at.GuardWrite(at.expand(file))
	}
	return at.GuardRead(at.expand(file))
}

// expand replaces what a path usually starts with.
func (at Place) expand(file string) string {
	first, rest, _ := strings.Cut(file, "/")
	switch home := cmp.Or(at.Home, "/home"); strings.Trim(first, "${}") {
	case "~", "HOME":
		return path.Join(home, rest)
	case "XDG_STATE_HOME":
		return path.Join(home, ".local/state", rest)
	case "APPROVALD_STATE_DIR":
		return path.Join(home, ".local/state/approvald", rest)
	}
	return file
}

// GuardRead applies the built-in rule to a path that a tool reads.
func (at Place) GuardRead(file string) Breach {
	if at.isGatePath(at.abs(file)) {
		return ReadsState
	}
	return ""
}

// GuardWrite applies the built-in rule to a path that a tool changes or removes.
func (at Place) GuardWrite(file string) Breach {
	if programs.IsHookSettings(at.abs(file)) {
		return EditsHook
	}
	return at.GuardRead(file)
}

var (
	diffHeader = regexp.MustCompile(`(?m)^--- .*\n\+\+\+ `)
	// hookChange matches a line of a diff that takes from approvald's hook, switches hooks off or redirects approvalctl.
	hookChange = regexp.MustCompile(`(?im)^(-.*(approvalctl|"matcher")|[-+].*(disableAllHooks|enableHooks|hooksConfig|APPROVALD_))`)
)

// sparesHook reports a diff that plainly leaves the hook alone. An agent's settings are protected, so a person still sees it.
func sparesHook(diff string) bool {
	return diffHeader.MatchString(diff) && !hookChange.MatchString(diff)
}
