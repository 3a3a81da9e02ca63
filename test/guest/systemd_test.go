//go:build linux && guest

package guest_test

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
)

const (
	asBilling = "sudo -iu billing approvalctl run"
	botToken  = "echo 7000000001:AAguestguestguestguestguestguestgue > ~/bot.token"
	chatRoute = `printf 'channels:\n  telegram: {}\n%sroutes:\n  - reviewers: [ana]\n    channels: [telegram]\n' `
)

var (
	core = []string{"approvald", "approval-edge"}
	all  = []string{"approvald", "approval-edge", "approval-telegram", "approval-slack"}
)

// property returns one value for each unit.
func (g *guest) property(name string, units ...string) []string {
	g.t.Helper()
	return strings.Fields(g.run("systemctl show --value -p " + name + " " + strings.Join(units, " ")))
}

// expect checks each unit's own state, once systemd has no job left. A target's state says nothing of them.
func (g *guest) expect(state string, units ...string) {
	g.t.Helper()
	g.until("systemctl list-jobs | grep 'No jobs'")
	assert.Equal(g.t, strings.Fields(strings.Repeat(state+" ", len(units))), g.property("SubState", units...), "%v", units)
}

// serving also waits until edge and the workers get through.
func (g *guest) serving(units ...string) {
	g.t.Helper()
	g.expect("running", units...)
	// Without a chat, doctor rightly finds that requests reach nobody.
	check := "sudo approvalctl doctor"
	if len(units) == len(core) {
		check += " | grep 'Edge is ready'"
	}
	g.until(check)
}

// addTelegram is the docs' "A chat". moreChannels are lines of config.yaml.
func (g *guest) addTelegram(moreChannels string) {
	g.t.Helper()
	g.call("StartChats", "")
	g.run(botToken + "\necho APPROVALD_TELEGRAM_API_URL=http://127.0.0.1:9001 | sudo tee -a /etc/approvald/telegram.env\n" +
		chatRoute + "$'" + moreChannels + "' | sudo tee -a /etc/approvald/config.yaml")
	g.enrol(g.follow("deployment.md", "sudo install -m 600 bot.token /etc/approvald/secrets/telegram.token",
		"sudo systemctl reload approvald", "sudo systemctl enable --now approval-telegram", "sudo approvalctl invite ana"))
}

func (g *guest) addAgent() {
	g.t.Helper()
	g.run("sudo useradd --create-home billing")
	g.follow("deployment.md", "sudo approvalctl token create billing --user billing")
}

func install(g *guest) {
	g.run("ln -s /mnt/approvald_*.deb .")
	g.follow("deployment.md", "sudo apt install ./approvald_*.deb")
	g.expect("running", core...)
	assert.Regexp(g.t, inviteCode, g.follow("deployment.md", "sudo approvalctl invite ana --admin"))
	assert.Contains(g.t, g.refuse("sudo approvalctl doctor"), "There is no route")
	assert.Contains(g.t, g.run("curl -fsS http://localhost:18789/"), `<script type="module"`)

	g.addAgent()
	g.addTelegram(`  slack: {}\n`)
	g.run(`echo xoxb-1-guest | sudo install -m 600 /dev/stdin /etc/approvald/secrets/slack.bot-token
echo xapp-1-guest | sudo install -m 600 /dev/stdin /etc/approvald/secrets/slack.app-token
echo APPROVALD_SLACK_API_URL=http://127.0.0.1:9002/api | sudo tee -a /etc/approvald/slack.env
sudo systemctl enable --now approval-slack`)
	g.serving(all...)
	assert.Equal(g.t, all, strings.Fields(g.run("for pid in "+strings.Join(g.property("MainPID", all...), " ")+"; do stat -c %U /proc/$pid; done")))

	first := g.ask(asBilling+" --id first", "the-first")
	assert.Contains(g.t, g.refuse("sudo -iu billing approvalctl allow first"), "only the person who runs")
	assert.Contains(g.t, g.refuse("sudo -u billing cat /var/lib/approvald/tokens/admin.token"), "Permission denied")
	first.allow()
}

func faults(g *guest) {
	// The machine has come up with both platforms down.
	g.expect("running", all...)
	assert.Equal(g.t, []string{"0", "0", "0", "0"}, g.property("NRestarts", all...))
	g.call("ResumeChats", "")
	g.serving(all...)

	reloadAndRestart(g)
	kill(g)

	g.ask("! "+asBilling+" --timeout 20s", "at-a-stop")
	g.follow("deployment.md", "sudo systemctl stop approvald")
	g.expect("dead", all...)
	assert.Contains(g.t, strings.ToLower(g.call("FinishedCard", "at-a-stop")), "cancelled")
	g.follow("deployment.md", "sudo systemctl start approvald approval-edge")
	g.serving(all...)

	g.run("sudo -iu billing approvalctl ask 'After the reboot?' --id overnight --durable --timeout 5h --no-wait")
	g.reboot()
	g.expect("running", all...)
	g.run("sudo approvalctl allow overnight && sudo -iu billing approvalctl wait overnight")
}

func reloadAndRestart(g *guest) {
	const reload, restart = "sudo systemctl reload approvald approval-edge", "sudo systemctl restart approvald approval-edge"
	waiting, pids := g.ask(asBilling+" --id kept", "across-reloads"), g.property("MainPID", all...)
	g.run("echo 'limits: {pending: 40000}' | sudo tee -a /etc/approvald/config.yaml")
	g.follow("deployment.md", reload)
	assert.NotContains(g.t, g.run("sudo approvalctl doctor"), "has changed")
	g.run("cp /etc/approvald/config.yaml good.yaml; echo 'rotues: []' | sudo tee -a /etc/approvald/config.yaml")
	g.refuse(reload)
	g.until(`sudo journalctl -u approvald | grep 'no setting "rotues"'`)
	assert.Equal(g.t, pids, g.property("MainPID", all...))
	waiting.allow()

	g.refuse(restart)
	g.expect("failed", "approvald")
	assert.Equal(g.t, []string{"78"}, g.property("ExecMainStatus", "approvald"))
	g.refuse("sudo systemctl restart approvald.target")
	g.run("sudo cp good.yaml /etc/approvald/config.yaml")
	g.follow("deployment.md", restart)
	g.serving(all...)
}

func kill(g *guest) {
	// What approvald holds must outlast the others.
	waiting, pid := g.ask(asBilling, "across-kills"), g.property("MainPID", "approvald")
	g.signal("KILL", "approval-edge")
	g.signal("KILL", "approval-telegram")
	g.serving(all...)
	assert.Equal(g.t, pid, g.property("MainPID", "approvald"))
	waiting.allow()

	waiting = g.ask(asBilling+" --durable", "across-a-crash")
	g.signal("KILL", "approvald")
	g.serving(all...)
	waiting.allow()

	// Only the watchdog can notice this.
	g.signal("STOP", "approvald")
	g.serving(all...)
}

// signal waits until systemd has replaced the process.
func (g *guest) signal(name, unit string) {
	g.t.Helper()
	pid := strings.Join(g.property("MainPID", unit), "")
	g.run(fmt.Sprintf("sudo systemctl kill --signal %s %s", name, unit))
	g.until(fmt.Sprintf("systemctl show --value -p MainPID %s | grep -vx -e 0 -e %s", unit, pid))
}

func restore(g *guest) {
	steps := []string{"sudo systemctl stop approvald", "sudo approvalctl restore --replace /var/backups/approvald.tar.gz", "sudo systemctl start approvald approval-edge"}
	g.call("ResumeChats", "")
	g.run("sudo approvalctl token create leaked --out leaked.token")
	g.follow("backup.md", "sudo approvalctl backup /var/backups/approvald.tar.gz")
	g.run("sudo approvalctl token revoke leaked && sudo approvalctl token create later")
	g.follow("backup.md", steps...)
	g.serving(all...)
	assert.NotContains(g.t, g.run("sudo approvalctl token list"), "later")
	assert.Contains(g.t, g.refuse("sudo APPROVALD_TOKEN_FILE=leaked.token approvalctl run -- true"), "token")
	g.ask(asBilling, "after-a-restore").allow()

	g.run("sudo apt remove -y approvald")
	assert.Empty(g.t, g.refuse("pgrep -a approval"))
	g.run("sudo test -s /etc/approvald/secrets/telegram.token && sudo cp -a /etc/approvald /var/backups/settings")
	assert.Contains(g.t, g.run("sudo apt purge -y approvald"), "/var/lib/approvald stays")
	assert.Empty(g.t, g.run("sudo find /etc -name 'approval*'; systemctl --failed --no-legend"))

	// That leaves a new machine.
	g.run("sudo rm -r /var/lib/approvald")
	g.run("sudo dpkg -i /mnt/approvald_*.deb")
	g.run("sudo cp -a /var/backups/settings/. /etc/approvald && sudo systemctl enable approval-telegram approval-slack")
	g.follow("backup.md", steps...)
	g.expect("running", core...)
	assert.Contains(g.t, g.refuse("sudo approvalctl doctor"), "restore --confirm")
	g.run("sudo approvalctl restore --confirm --yes")
	g.serving(all...)
	assert.Contains(g.t, g.run("sudo approvalctl show first"), "the-first")
	g.ask(asBilling, "on-a-new-machine").allow()
}

func upgrade(g *guest) {
	units := all[:3]
	g.run("sudo dpkg -i /mnt/" + release + ".deb")
	g.expect("running", core...)
	assert.Contains(g.t, g.run("approvald --version"), release)
	g.addAgent()
	g.addTelegram("")
	g.ask(asBilling+" --id before", "before-the-upgrade").allow()
	g.follow("backup.md", "sudo approvalctl backup /var/backups/approvald.tar.gz")

	waiting := g.ask(asBilling, "across-the-upgrade")
	// Both sides have changed config.yaml, so dpkg asks. Enter keeps the administrator's.
	g.run("ln -s /mnt/approvald_*.deb . && yes '' | sudo apt install ./approvald_*.deb")
	g.serving(units...)
	// A process that still ran the earlier program would show it as deleted.
	for i, pid := range g.property("MainPID", units...) {
		assert.Equal(g.t, "/usr/bin/"+units[i]+"\n", g.run("sudo readlink /proc/"+pid+"/exe"))
	}
	assert.NotContains(g.t, g.run("approvald --version"), release)
	g.call("FinishedCard", "across-the-upgrade")
	waiting.allow()
	assert.Contains(g.t, g.run("sudo approvalctl show before"), "before-the-upgrade")
	g.reboot()
	g.expect("running", units...)
}

// tarball also has the two set-ups that do not depend on the package: a user's own service, and PostgreSQL under systemd.
func tarball(g *guest) {
	g.run("mkdir tree && tar -C tree --strip-components 1 -xzf /mnt/approvald-*.tar.gz")
	g.dir = "tree"
	g.follow("deployment.md", "sudo install bin/* /usr/bin/",
		"sudo install -m 644 deploy/systemd/approval* /etc/systemd/system/",
		"sudo install -m 644 -D deploy/systemd/sysusers.conf /etc/sysusers.d/approvald.conf",
		"sudo install -m 644 -D -t /etc/approvald deploy/config/config.yaml deploy/env/*.env",
		"sudo install -m 700 -d /etc/approvald/secrets",
		"sudo systemd-sysusers && sudo systemctl enable approvald.target",
		"sudo systemctl start approvald approval-edge")
	g.serving(core...)
	g.addAgent()

	g.run(`sudo pg_createcluster 15 main && sudo systemctl enable --now postgresql && cd /
sudo -u postgres psql -c "CREATE USER approvald PASSWORD 'guest'" && sudo -u postgres createdb --owner approvald --encoding UTF8 --locale C --template template0 approvald`)
	g.run(`echo postgres://approvald:guest@127.0.0.1/approvald > database.url
sudo systemctl stop approvald
sudo install -m 600 database.url /etc/approvald/secrets/database
for unit in approvald approvald-init; do sudo install -m 644 -D deploy/systemd/postgres.conf /etc/systemd/system/$unit.service.d/postgres.conf; done
sudo systemctl daemon-reload`)
	g.follow("standby.md", "sudo APPROVALD_DATABASE_URL_FILE=/etc/approvald/secrets/database approvalctl ledger copy --to postgres",
		"sudo systemctl start approvald approval-edge")
	g.serving(core...)

	const session = "export XDG_RUNTIME_DIR=/run/user/$UID; "
	g.run("sudo loginctl enable-linger admin && sudo systemctl start user@$UID")
	g.run(session + "approvalctl service install --listen 127.0.0.1:28789")
	g.run(session + "systemctl --user reload approvald-up && systemctl --user kill --signal KILL approvald-up")
	g.until(session + "approvalctl service status")

	g.reboot()
	g.serving(core...)
	g.follow("deployment.md", "sudo systemctl reload approvald approval-edge")
	assert.Contains(g.t, g.refuse("sudo approvalctl doctor"), "The ledger is in the PostgreSQL database")
	assert.Contains(g.t, g.run("sudo approvalctl token list"), "billing")
	g.until(session + "approvalctl service status")
	assert.Contains(g.t, g.run(session+"approvalctl service logs"), "approvald is up")
	g.run(session + "approvalctl service uninstall")
	assert.Empty(g.t, g.refuse("pgrep -a -u admin approval"))
}
