package service

import (
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const agentLabel = "com.github.approvald.up"

const plistText = `<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by "approvalctl service install", which replaces it. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>` + agentLabel + `</string>
  <key>ProgramArguments</key><array><string>%s</string><string>up</string><string>--service</string></array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>WorkingDirectory</key><string>%s</string>
  <key>StandardOutPath</key><string>%[4]s</string>
  <key>StandardErrorPath</key><string>%[4]s</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ExitTimeOut</key><integer>%d</integer>
</dict>
</plist>
`

var printedPID = regexp.MustCompile(`(?m)^\s*pid = (\d+)$`)

type launchd struct{ home string }

func (l launchd) file() string {
	return filepath.Join(l.home, "Library", "LaunchAgents", agentLabel+".plist")
}

func (l launchd) logFile() string { return filepath.Join(l.home, "Library", "Logs", "approvald.log") }

func (launchd) domain() string { return "gui/" + strconv.Itoa(os.Getuid()) }

func (l launchd) target() string { return l.domain() + "/" + agentLabel }

func (l launchd) render(program string, env environment) []byte {
	var pairs strings.Builder
	for _, name := range env.names() {
		fmt.Fprintf(&pairs, "    <key>%s</key><string>%s</string>\n", name, html.EscapeString(env[name]))
	}
	return fmt.Appendf(nil, plistText, html.EscapeString(program), &pairs, html.EscapeString(l.home), html.EscapeString(l.logFile()), stopSeconds)
}

func (launchd) parse(text []byte) (environment, error) {
	var plist struct {
		Names  []string `xml:"dict>dict>key"`
		Values []string `xml:"dict>dict>string"`
	}
	if err := xml.Unmarshal(text, &plist); err != nil {
		return nil, err
	}
	if len(plist.Names) != len(plist.Values) {
		return nil, errors.New("a variable is not a string")
	}
	env := environment{}
	for i, name := range plist.Names {
		env[name] = plist.Values[i]
	}
	return env, nil
}

func launchctl(args ...string) error {
	_, err := call(append([]string{"launchctl"}, args...)...)
	return err
}

func (l launchd) reachable() error { return launchctl("print", l.domain()) }

func (l launchd) enable() error { return launchctl("enable", l.target()) }

// restart unloads the agent, since launchd reads its file only when it is loaded.
func (l launchd) restart() error {
	if err := l.unload(); err != nil {
		return err
	}
	return launchctl("bootstrap", l.domain(), l.file())
}

// unload waits, because bootout may return, even with an error, while the process is still stopping.
func (l launchd) unload() error {
	err := launchctl("bootout", l.target())
	for started := time.Now(); launchctl("print", l.target()) == nil; time.Sleep(pollInterval) {
		if time.Since(started) > startPatience {
			return errors.Join(fmt.Errorf("launchd has not stopped %s", agentLabel), err)
		}
	}
	return nil
}

func (l launchd) remove() error {
	if err := l.unload(); err != nil {
		return err
	}
	return os.RemoveAll(l.file())
}

func (l launchd) pid() (pid int) {
	text, _ := call("launchctl", "print", l.target())
	if match := printedPID.FindStringSubmatch(text); match != nil {
		pid, _ = strconv.Atoi(match[1])
	}
	return pid
}

func (l launchd) logs(lines int, follow bool) *exec.Cmd {
	args := []string{"-n", strconv.Itoa(lines)}
	if follow {
		args = append(args, "-F")
	}
	return exec.Command("tail", append(args, l.logFile())...)
}

func (launchd) lifetime() string {
	return "It starts when you log in to the desktop, stops when you log out, and pauses while the Mac sleeps."
}
