package config

import (
	"fmt"
	"slices"
	"strings"
)

// nodeCommands are those that OpenClaw's nodes offer, whether or not a platform has them by default.
var nodeCommands = strings.Fields(`
	agent.cli.claude.run.v1 browser.proxy browser.proxy.upload.v1 calendar.add calendar.events callLog.search
	camera.clip camera.list camera.ptz.control camera.ptz.status camera.snap computer.act contacts.add contacts.search
	desktop.stream device.apps device.health device.info device.permissions device.status fs.listDir health.summary
	location.get mcp.tools.call.v1 mobile.ui.act mobile.ui.observe motion.activity motion.pedometer
	notifications.actions notifications.list photos.latest reminders.add reminders.list screen.record screen.snapshot
	sms.search sms.send system.execApprovals.get system.execApprovals.set system.notify system.run system.run.prepare
	system.which terminal.upload`)

// IsNodeCommand reports whether a command is one of OpenClaw's own.
func IsNodeCommand(command string) bool { return slices.Contains(nodeCommands, command) }

// deniedCommands refuses an entry that denies nothing, since the command that was meant would stay open.
func (c *checker) deniedCommands() {
	lists := c.config.Nodes
	for i, command := range lists.Deny {
		if !IsNodeCommand(command) && !slices.Contains(lists.Allow, command) {
			c.report(fmt.Errorf("%.70q is no node command, so it would deny nothing; write one in full and in its own case, like system.run", command),
				"nodes", "deny", i)
		}
	}
}
