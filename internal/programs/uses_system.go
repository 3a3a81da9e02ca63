package programs

import (
	"slices"
	"strings"
)

// systemUses has shells, interpreters, wrappers and the tools for files.
var systemUses = []Use{
	{Names: "timeout gtimeout", Launches: 2, Transparent: true, Values: "-k -s --kill-after --signal", Flags: "--foreground --preserve-status"},
	{Names: "nice", Launches: 1, Transparent: true, Values: "-n"},
	{Names: "time command", Launches: 1, Transparent: true, Flags: "-p"},
	{Names: "env", Launches: 1, Transparent: true},
	{Names: "sudo doas", Launches: 1, Values: "-u -g", Flags: "-n -H"},
	{Names: "nohup setsid stdbuf ionice caffeinate unbuffer chronic xvfb-run busybox", Launches: 1},
	{Names: "su runuser pkexec run0 sg chroot nsenter unshare setpriv systemd-run flock script watch strace ltrace gdb lldb valgrind " +
		"taskset chrt fakeroot sshpass tmux screen expect at batch crontab open xdg-open direnv nix nix-shell hyperfine entr " +
		"vi vim nvim emacs ed ex less more man claude codex gemini cursor-agent approvalctl", Grant: Never},
	{Names: "ssh autossh scp sftp rsync", Grant: Never, Runs: "-e -o -F -S -J --rsync-path"},
	{Names: "curl wget nc ncat socat telnet ftp http https xh psql mysql mariadb sqlite mongosh redis-cli openssl gpg dd " +
		"kill pkill killall ln install chown chgrp patch unzip zip 7z printenv ps", Grant: Never},
	{Names: "tar", Grant: Never, Runs: "-I -F --checkpoint-action --to-command --use-compress-program --info-script --new-volume-script"},
	{Names: "xargs parallel", Always: Unseen},
	// These change how the shell reads the commands after them.
	{Names: "eval exec builtin alias unalias trap hash enable shopt setopt set unset declare typeset local readonly let read mapfile readarray " +
		"getopts printf test [ umask ulimit pushd popd chdir fc bind complete compgen emulate autoload zmodload noglob nocorrect repeat", Always: Unseen},
	// Their scripts and expressions can run programs, so only the forms that are known as readers are covered.
	{Names: "sed gsed awk gawk mawk nawk find fd fdfind", Always: RunsProgram},
	{Names: "jq yq grep egrep fgrep rg ag ack diff", Always: Unseen},
	{Names: "sort", Grant: Command, Runs: "--compress-program", Global: "--files0-from"},

	{Names: "sh bash zsh dash ash ksh mksh fish csh tcsh source . python pypy node nodejs tsx ts-node perl ruby php lua luajit rscript julia " +
		"osascript pwsh powershell tclsh groovy scala elixir", Grant: Operand, Check: scriptComesFirst},
	{Names: "java", Grant: Operand, Values: "-cp -classpath"},
	{Names: "mkdir touch rm rmdir cp mv tee", Grant: Command},
	{Names: "chmod", Grant: Operand},
}

// scriptComesFirst refuses an interpreter's own options, any of which could load code or take the script's place.
func scriptComesFirst(_ []string, call Call) Hazard {
	const harmless = "-u -B -x -e -m --test"
	if len(call.Operands) == 0 {
		return Unseen
	}
	for _, option := range call.Options[:min(len(call.Options), call.Operands[0]-1)] {
		if !Listed(harmless, option.Name) {
			return RunsProgram
		}
	}
	return 0
}

var (
	// IsHarmlessVariable reports whether NAME=value only changes how much a program says, or how it says it, or
	// picks among a build's usual modes.
	IsHarmlessVariable = lazily(`^(CI|DEBUG|VERBOSE|NO_COLOR|FORCE_COLOR|CLICOLOR(_FORCE)?|TERM|COLUMNS|LINES|LANG|LC_[A-Z]+|TZ|LOG_?LEVEL|` +
		`CGO_ENABLED|GOOS|GOARCH|GOMAXPROCS|GOTRACEBACK|RUST_(BACKTRACE|LOG|TEST_THREADS)|CARGO_TERM_COLOR|DOCKER_BUILDKIT|` +
		`PYTHON(UNBUFFERED|DONTWRITEBYTECODE|HASHSEED|UTF8)|GIT_TERMINAL_PROMPT)=[\w.,:=*+-]*$` +
		`|^(NODE|RAILS|RACK|MIX|APP)_ENV=(test|development)$|^(GIT_|GH_)?PAGER=(cat)?$|^GIT_(SEQUENCE_)?EDITOR=(true|:)$` +
		`|^GOWORK=off$|^PYTHONPATH=(\.|(\./)?(src|lib))$|^NODE_OPTIONS=--max[-_]old[-_]space[-_]size=\d+$`)

	isPlainSetting = lazily(`^[A-Za-z_]\w*=[\w.,+-]*$`)
	steersPrograms = lazily(`(?i)^(LD_|DYLD_|GIT_|GH_|BASH|ZSH|PYTHON|PYTEST|PERL|RUBY|NODE_[^E]|NPM_|YARN_|PIP_|UV_|CARGO_|RUST|GO|CGO_|JAVA|JDK_|DOCKER_|` +
		`KUBE|AWS_|XDG_|SSH_|SSL_|MAKE|MISE_|LESS|APPROVALD_|CLAUDE_|CODEX_|GEMINI_|POSIXLY)` +
		`|^(ENV|IFS|CC|CXX|AR|LD|PWD|OLDPWD|PS\d|VISUAL|BROWSER|GLOBIGNORE|RANDOM|SECONDS|OPTIND|HISTCMD|SRANDOM)=` +
		`|^\w*(PATH|HOME|DIR|SHELL|PAGER|EDITOR|OPTS|OPTIONS|FLAGS|COMMAND|CMD|CONFIG|RC|FILE|PROXY|HOST|URL|ASKPASS|WRAPPER|PRELOAD)=`)
)

// IsPlainVariable reports whether NAME=value is a program's own setting, which a grant may cover if it spells it out.
func IsPlainVariable(assignment string) bool {
	return isPlainSetting(assignment) && !steersPrograms(assignment)
}

// Changes reports whether one of the usual tools for files certainly changes or removes the file that argv[i] names.
func Changes(program string, argv []string, i int) bool {
	switch program {
	case "rm", "unlink", "shred", "trash", "mv", "tee", "sponge", "truncate", "chmod", "chown":
		return true
	case "cp", "ln", "install", "rsync":
		return i == len(argv)-1
	case "dd":
		return strings.HasPrefix(argv[i], "of=")
	case "git":
		return Listed("rm mv restore checkout", argv[1])
	case "sed", "gsed", "perl", "yq":
		return slices.ContainsFunc(argv[1:min(len(argv), 4)], editsInPlace)
	}
	return false
}

var editsInPlace = lazily(`^(-[a-zA-Z]?i|--in-?place)`)

// IsSystemPath reports whether an absolute path lies in one of the system's own directories.
var IsSystemPath = lazily(`^/(bin|boot|etc|home|lib\w*|opt|private|root|run|sbin|usr|var|Library|System|Users)(/|$)`)
