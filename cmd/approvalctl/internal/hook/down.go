package hook

import (
	"errors"
	"io/fs"
	"net"
	"regexp"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/sdk"
)

// dialPatience is what a host that drops packets costs each call.
const dialPatience = 2 * time.Second

// whenDown is the --when-down flag. It is true for "prompt".
type whenDown bool

func (w *whenDown) Type() string { return "deny|prompt" }

func (w *whenDown) String() string {
	if *w {
		return "prompt"
	}
	return "deny"
}

func (w *whenDown) Set(value string) error {
	if value != "deny" && value != "prompt" {
		return errors.New("want deny or prompt")
	}
	*w = value == "prompt"
	return nil
}

// checkListening fails at once where the SDK would wait for approvald to come back.
// It leaves bad settings, and a socket that is closed to this user, for the request itself to report.
func checkListening() error {
	config, _ := sdk.ConfigFromEnv("")
	addrs, err := settings.ParseAddresses(config.Addr, config.AllowPlaintext)
	if err != nil {
		return nil //nolint:nilerr // See above.
	}
	for _, addr := range addrs {
		var conn net.Conn
		conn, err = net.DialTimeout(addr.Network, addr.Target, dialPatience)
		if err == nil {
			conn.Close()
			return nil
		}
		if errors.Is(err, fs.ErrPermission) {
			return nil
		}
	}
	return status.Error(codes.Unavailable, err.Error())
}

// ownPrompt returns the answer that hands a call to the agent's own prompt. ok is false unless the call
// can then run only by a person's yes: an agent that cannot show its prompt refuses the call.
func (c *call) ownPrompt() (answer object, ok bool) {
	claudePrompts := slices.Contains([]string{"default", "acceptEdits", "plan", "auto"}, c.Mode)
	switch {
	case c.dialect == claude && c.Event == permissionRequestEvent:
		return nil, claudePrompts
	case c.dialect == claude && c.Event == "PreToolUse":
		return preToolUse("ask", "approvald is not running, so this call is yours to decide"), claudePrompts
	case c.dialect == codex && c.Event == permissionRequestEvent:
		return nil, c.Mode == "default" && !c.codexReviewsItself()
	}
	return nil, false
}

var codexReviewer = regexp.MustCompile(`"approvals_reviewer":\s*"(\w+)"`)

// codexReviewsItself reports whether Codex may give its prompts to a model. The transcript shows a choice made for one session,
// so without it that cannot be ruled out.
func (c *call) codexReviewsItself() bool {
	config, err := readCodexConfig(c.Cwd)
	reviews := err != nil || config.Reviewer != "" && config.Reviewer != "user"
	readable := (&transcript{path: c.Transcript}).readNew(func(line []byte) {
		match := codexReviewer.FindSubmatch(line)
		reviews = reviews || match != nil && string(match[1]) != "user"
	})
	return reviews || !readable
}

// downAdvice says where --when-down prompt still denies.
func (d *dialect) downAdvice() string {
	switch d {
	case claude:
		return "While approvald is down, Claude Code prompts at its terminal. In bypassPermissions and dontAsk mode calls are still denied."
	case codex:
		return "While approvald is down, Codex shows the prompts that it would have shown. Any other call that needs a person is still denied."
	}
	return d.title + " cannot be relied on to prompt, so calls are still denied while approvald is down."
}
