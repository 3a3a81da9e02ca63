package shell

import (
	"slices"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// wrapper describes a program that runs its operands as another command.
type wrapper struct {
	options
	operands    int    // how many come before the command
	instead     string // options that take the place of those operands
	environment bool   // NAME=value may come before the command
	joins       bool   // the command's words are joined and given to a shell
	script      string // options whose value is a script
	inert       string // options with which nothing is run
	shell       string // options with which it starts a shell if it has no command; "*" for always
}

func wrapperNamed(name string) (wrapper, bool) {
	var w wrapper
	switch name {
	case "sudo", "run0":
		w.options = options{short: "CDghpRrTtUu", long: "close-from chdir group host prompt chroot role type command-timeout other-user user setenv"}
		w.environment, w.inert, w.shell = true, "e edit l list", "s shell i login"
	case "doas":
		w.short, w.shell = "uC", "s"
	case "pkexec":
		w.long, w.shell = "user", "*"
	case "su", "runuser", "sg":
		w.options = options{short: "cgGsuw", long: "command session-command group supp-group shell user whitelist-environment"}
		w.operands, w.instead, w.script, w.shell = 1, "u user", "c command session-command", "*"
	case "env":
		w.options = options{short: "uCSaP", long: "unset chdir split-string argv0"}
		w.environment, w.script = true, "S split-string"
	case "command":
		w.inert = "v V"
	case "exec":
		w.short = "a"
	case "nohup", "builtin", "setsid", "busybox", "unbuffer", "chronic", "fakeroot", "noglob", "nocorrect", "torsocks":
	case "time":
		w.options = options{short: "fo", long: "format output"}
	case "nice", "ionice":
		w.options = options{short: "nc", long: "adjustment class classdata"}
	case "stdbuf":
		w.options = options{short: "ioe", long: "input output error"}
	case "caffeinate":
		w.short = "tw"
	case "strace", "ltrace":
		w.short = "abeEIoOpPsSuX"
	case "timeout":
		w.options, w.operands = options{short: "ks", long: "kill-after signal"}, 1
	case "chroot", "taskset", "chrt", "gosu", "su-exec":
		w.long, w.operands = "userspec groups", 1
	case "nsenter", "unshare", "setpriv":
		w.options = options{short: "tSG", long: "target setuid setgid reuid regid groups"}
	case "systemd-run":
		w.options = options{short: "upEMH", long: "unit property setenv machine host uid gid description slice working-directory"}
	case "flock":
		w.options = options{short: "wEc", long: "timeout wait conflict-exit-code command"}
		w.operands, w.script = 1, "c command"
	case "script":
		w.options = options{short: "c", long: "command"}
		w.operands, w.script = 1, "c command"
	case "xargs":
		w.options = options{short: "adEILnPsJ", attached: "eil", long: "arg-file delimiter max-args max-procs max-chars process-slot-var"}
	case "sshpass":
		w.short = "pfdP"
	case "ssh", "autossh":
		w.short, w.operands, w.joins, w.shell = "BbcDEeFIiJLlmOoPpQRSWw", 1, true, "*"
	case "watch":
		w.options, w.joins = options{short: "nq", long: "interval equexit"}, true
	case "parallel":
		w.options, w.joins = options{short: "jaSINn", long: "jobs"}, true
	default:
		return w, false
	}
	return w, true
}

func (a *analyzer) unwrap(w wrapper, args []Word) {
	given, command := w.split(args)
	if len(command) > 0 && command[0].Value == "-" { // env - and su -
		more, rest := w.split(command[1:])
		given, command = append(given, more...), rest
	}
	if w.operands > 0 && !given.has(w.instead) {
		more, rest := w.split(command[min(w.operands, len(command)):])
		given, command = append(given, more...), rest
	}
	for w.environment && len(command) > 0 && strings.Contains(command[0].Value, "=") {
		a.environment(&command[0])
		command = command[1:]
	}
	if given.has(w.inert) {
		return
	}
	for _, option := range given {
		if option.value != nil && listed(w.script, option.name) {
			a.flag(pb.Risk_RISK_INLINE_CODE)
			a.runScriptFrom(option.value, option.start)
		}
	}
	switch {
	case len(command) > 0 && w.joins:
		a.runScript(command)
	case len(command) > 0:
		a.run(command)
	case !given.has(w.script) && (w.shell == "*" || given.has(w.shell)):
		a.runStdin(true)
	}
}

// subcommandOperand returns the command given to a tool such as "docker exec" or "uv run".
func subcommandOperand(name string, args []Word) []Word {
	after := func(words ...string) []Word {
		if i := slices.IndexFunc(args, func(arg Word) bool { return slices.Contains(words, arg.Value) }); i >= 0 {
			return args[i+1:]
		}
		return nil
	}
	switch name {
	case "kubectl", "oc", "lxc", "incus":
		if after("exec", "run", "debug") != nil {
			return after("--")
		}
	case "docker", "podman", "nerdctl", "docker-compose":
		container := options{short: "ehlmpuvw", long: "env env-file name user volume workdir publish network net mount entrypoint " +
			"label hostname memory cpus platform restart add-host cap-add cap-drop device gpus pull security-opt tmpfs"}
		if _, operands := container.split(after("exec", "run")); len(operands) > 1 && !strings.HasPrefix(operands[1].Value, "-") &&
			!strings.Contains(operands[1].Value, "=") {
			return operands[1:]
		}
	case "uv", "poetry", "pipenv", "bundle":
		if len(args) > 1 && (args[0].Value == "run" || args[0].Value == "exec") && !strings.HasPrefix(args[1].Value, "-") {
			return args[1:]
		}
	}
	return nil
}
