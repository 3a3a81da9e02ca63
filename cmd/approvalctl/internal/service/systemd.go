package service

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const unitName = "approvald-up.service"

// The shell is there because systemd refuses a program whose path has a quote or a backslash.
// Every failure is retried, since the address to listen on may come up after the unit does.
const unitText = `# Written by "approvalctl service install", which replaces it.
[Unit]
Description=approvald, its page and its chat workers
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=/bin/sh -c 'exec "$$0" up --service' %s
ExecReload=/bin/sh -c 'kill -HUP "$$MAINPID"'
%sSyslogIdentifier=approvald
Restart=always
RestartSec=5
KillMode=mixed
TimeoutStopSec=%d

[Install]
WantedBy=default.target
`

type systemd struct{ configDir string }

func (s systemd) file() string { return filepath.Join(s.configDir, "systemd", "user", unitName) }

func (systemd) render(program string, env environment) []byte {
	var lines strings.Builder
	for _, name := range env.names() {
		lines.WriteString("Environment=" + unitWord(name+"="+env[name]) + "\n")
	}
	return fmt.Appendf(nil, unitText, unitWord(strings.ReplaceAll(program, "$", "$$")), &lines, stopSeconds)
}

// unitWord relies on systemd reading the same escapes as Go writes.
func unitWord(text string) string { return strconv.Quote(strings.ReplaceAll(text, "%", "%%")) }

func (systemd) parse(text []byte) (environment, error) {
	env := environment{}
	for line := range strings.Lines(string(text)) {
		word, found := strings.CutPrefix(strings.TrimSpace(line), "Environment=")
		if !found {
			continue
		}
		pair, err := strconv.Unquote(word)
		if err != nil {
			return nil, err
		}
		name, value, _ := strings.Cut(strings.ReplaceAll(pair, "%%", "%"), "=")
		env[name] = value
	}
	return env, nil
}

func systemctl(args ...string) error {
	_, err := call(append([]string{"systemctl", "--user"}, args...)...)
	return err
}

func (systemd) reachable() error { return systemctl("show", "--property=Version") }

// enable names the file, since the manager may not share this shell's XDG_CONFIG_HOME. It also reloads the unit.
func (s systemd) enable() error { return systemctl("enable", s.file()) }

func (systemd) restart() error { return systemctl("restart", unitName) }

func (s systemd) remove() error {
	if err := systemctl("disable", "--now", unitName); err != nil {
		return err
	}
	if err := os.RemoveAll(s.file()); err != nil {
		return err
	}
	return systemctl("daemon-reload")
}

func (systemd) pid() int {
	text, _ := call("systemctl", "--user", "show", "--property=MainPID", "--value", unitName)
	pid, _ := strconv.Atoi(text)
	return pid
}

func (systemd) logs(lines int, follow bool) *exec.Cmd {
	args := []string{"--user-unit=" + unitName, "--no-pager", "--quiet", "--lines=" + strconv.Itoa(lines)}
	if follow {
		args = append(args, "--follow")
	}
	return exec.Command("journalctl", args...)
}

func (systemd) lifetime() string {
	if lingers, _ := call("loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger", "--value"); lingers == "yes" {
		return "It starts at boot, and keeps running when you log out."
	}
	return "It starts when you log in, and stops at your last logout. To keep it running then, and start it at boot: loginctl enable-linger"
}
