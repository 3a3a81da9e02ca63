package nodes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

const (
	commandRun       = "system.run"
	commandPrepare   = "system.run.prepare"
	commandMCP       = "mcp.tools.call.v1"
	commandGetPolicy = "system.execApprovals.get"
	commandSetPolicy = "system.execApprovals.set"
)

var (
	adminCommands    = []string{"fs.listDir", "terminal.upload", "browser.proxy", "browser.proxy.upload.v1"}
	shellCommands    = []string{commandRun, commandPrepare, "system.which", commandGetPolicy, commandSetPolicy}
	basicCommands    = []string{"camera.list", "location.get", "system.notify"}
	deviceCommands   = slices.Concat(basicCommands, []string{"device.info", "device.status"})
	personalCommands = []string{"contacts.search", "calendar.events", "reminders.list", "photos.latest", "motion.activity", "motion.pedometer"}
	hostCommands     = slices.Concat(shellCommands, adminCommands, []string{"system.notify", commandMCP, "screen.snapshot", "desktop.stream", "computer.act"})
)

// platform is a class of nodes, with the commands that they may declare by default.
type platform struct {
	// pattern matches "<platform>|<device family>".
	pattern  *regexp.Regexp
	commands []string
}

func newPlatform(pattern string, commands ...[]string) *platform {
	return &platform{regexp.MustCompile(`(?i)^(?:` + pattern + `)$`), slices.Concat(commands...)}
}

const osVersion = `(?: \d[\d.]*)?`

var (
	ios       = newPlatform(`(?:ios|ipados)`+osVersion+`\|(?:iphone|ipad)`, deviceCommands, personalCommands)
	unknown   = &platform{commands: basicCommands}
	platforms = []*platform{
		ios,
		newPlatform(`linux\|linux`, hostCommands),
		newPlatform(`windows\|windows`, hostCommands, deviceCommands),
		newPlatform(`macos`+osVersion+`\|mac`, hostCommands, deviceCommands, personalCommands, []string{"device.apps", "camera.ptz.status"}),
		newPlatform(`android`+osVersion+`\|android`, deviceCommands, personalCommands, []string{
			"notifications.list", "notifications.actions", "device.permissions", "device.health", "device.apps",
			"callLog.search", "mobile.ui.observe", "mobile.ui.act",
		}),
	}
)

func platformOf(name, family string) *platform {
	for _, p := range platforms {
		if p.pattern.MatchString(strings.TrimSpace(name) + "|" + strings.TrimSpace(family)) {
			return p
		}
	}
	return unknown
}

func (p *platform) allows(lists config.Nodes, command string) bool {
	return !slices.Contains(lists.Deny, command) && (slices.Contains(p.commands, command) || slices.Contains(lists.Allow, command))
}

// reserved reports whether a command is closed to InvokeNode and to tools, whatever the configuration allows.
// Other spellings of system.run are, since a node that ignores case would get them without the check of a claim.
func reserved(command string) bool {
	folded := strings.ToLower(strings.TrimSpace(command))
	return strings.HasPrefix(folded, "system.execapprovals.") || strings.HasPrefix(folded, "worker.") ||
		folded == "agent.cli.claude.run.v1" || folded == commandRun && command != commandRun
}

// scopesToApprove returns what the approver of a surface with these commands must hold.
func scopesToApprove(commands []string) []string {
	powerful := func(command string) bool {
		return slices.Contains(shellCommands, command) || slices.Contains(adminCommands, command)
	}
	switch {
	case len(commands) == 0:
		return []string{access.ScopePairing}
	case slices.ContainsFunc(commands, powerful):
		return []string{access.ScopePairing, access.ScopeAdmin}
	}
	return []string{access.ScopePairing, access.ScopeWrite}
}
