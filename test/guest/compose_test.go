//go:build linux && guest

package guest_test

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	up       = "docker compose up -d --wait"
	doctor   = "docker compose exec approvald approvalctl doctor --edge http://edge:18789"
	asLaptop = "APPROVALD_TOKEN_FILE=~/agent.token APPROVALD_ADDR=tcp://127.0.0.1:18788"
	hostRun  = " ~/.local/bin/approvalctl run"
)

// healthy waits until these services, and no others, run and pass their health checks.
func (g *guest) healthy(services ...string) {
	g.t.Helper()
	want := strings.Join(services, ":healthy ") + ":healthy"
	g.until(fmt.Sprintf(`now=$(docker compose ps --format '{{.Service}}:{{.Health}}' | sort -t: -k1,1 | xargs); echo "$now"; [ "$now" = %q ]`, want))
}

// image builds deploy/Dockerfile as it is, on the stand-ins that testdata/make-files.sh describes.
func image(g *guest) {
	g.run(`sudo systemctl enable --now docker
mkdir -p .docker/cli-plugins checkout && ln -s /mnt/docker-compose .docker/cli-plugins/ && tar -C checkout -xf /mnt/checkout.tar`)
	g.run(`docker import /mnt/golang.tar "$(sed -n 's/^FROM \(.*\) AS build/\1/p' checkout/deploy/Dockerfile)"`)
	g.dir = "checkout/deploy"
	g.follow("deployment.md", up)
	g.healthy("approvald", "edge")
	assert.Regexp(g.t, inviteCode, g.follow("deployment.md", "docker compose exec approvald approvalctl invite ana --admin"))
	assert.Contains(g.t, g.refuse(doctor), "Edge is ready")
	assert.Contains(g.t, g.run("curl -fsS http://localhost:18789/"), `<script type="module"`)
}

func compose(g *guest) {
	services := []string{"approvald", "edge", "telegram"}
	g.dir = "checkout/deploy"
	// The machine has been rebooted.
	g.healthy("approvald", "edge")

	g.call("StartChats", "")
	g.run(botToken + "\n" + chatRoute + `'' >> config/config.yaml
echo 'services: {telegram: {extra_hosts: ["guest:host-gateway"], environment: {APPROVALD_TELEGRAM_API_URL: "http://guest:9001"}}}' > compose.override.yaml`)
	g.follow("deployment.md", "mkdir -m 700 secrets", "install -m 644 ~/bot.token secrets/telegram.token", "echo COMPOSE_PROFILES=telegram >> .env",
		"docker compose exec approvald approvald check && docker compose restart approvald", up,
		"mkdir -p ~/.local/bin && docker compose cp approvald:/usr/bin/approvalctl ~/.local/bin/",
		"(umask 077; docker compose exec -T approvald approvalctl token create laptop > ~/agent.token)")
	g.healthy(services...)
	g.enrol(g.run("docker compose exec approvald approvalctl invite ana"))

	waiting := g.ask(asLaptop+hostRun+" --durable --id first", "across-a-crash")
	g.signalContainer("KILL", "approvald")
	waiting.allow()

	g.follow("backup.md", "(umask 077; docker compose exec -T approvald approvalctl backup - > ~/backup.new && mv ~/backup.new ~/approvald.tar.gz)")
	g.run("docker compose exec approvald approvalctl token create later")
	g.follow("backup.md", "docker compose stop", "docker compose run --rm --no-deps -T approvald approvalctl restore --replace - < ~/approvald.tar.gz", up)
	g.healthy(services...)
	tokens := g.run("docker compose exec approvald approvalctl token list")
	assert.Contains(g.t, tokens, "laptop")
	assert.NotContains(g.t, tokens, "later")

	g.ask("! "+asLaptop+hostRun+" --timeout 30s", "at-a-stop")
	g.follow("deployment.md", "docker compose down")
	assert.Empty(g.t, g.run("docker ps --all --quiet"))
	assert.Contains(g.t, strings.ToLower(g.call("FinishedCard", "at-a-stop")), "cancelled")
}

// signalContainer goes around Docker, which would take `docker kill` for a wish to keep the container stopped.
func (g *guest) signalContainer(name, service string) {
	g.t.Helper()
	g.run(fmt.Sprintf(`pid=$(docker inspect -f '{{.State.Pid}}' approvald-%s-1); [ "$pid" -gt 1 ]; sudo kill -%s "$pid"`, service, name))
}

// roles waits until one approvald is active and the other stands by, and returns their services.
func (g *guest) roles() (active, standby string) {
	g.t.Helper()
	g.until(doctor + " > ~/doctor.txt; cat ~/doctor.txt; grep -q 'sock is active' ~/doctor.txt && grep -q 'sock stands by[.]' ~/doctor.txt")
	found := regexp.MustCompile(`(?s)/([\w-]+)\.sock (is active|stands by)`).FindAllStringSubmatch(g.run("cat ~/doctor.txt"), -1)
	require.Len(g.t, found, 2)
	if found[0][2] == "is active" {
		return found[0][1], found[1][1]
	}
	return found[1][1], found[0][1]
}

func failover(g *guest) {
	const run = asLaptop + ",tcp://127.0.0.1:18798" + hostRun + " --durable"
	services := []string{"approvald", "approvald-2", "edge", "edge-2", "postgres", "telegram"}
	g.dir = "checkout/deploy"
	g.run(`docker import -c 'USER postgres' -c 'ENV PATH=/usr/lib/postgresql/15/bin:/bin' -c 'CMD ["start-postgres"]' \
/mnt/postgres.tar "$(sed -n 's/^ *image: //p' compose.standby.yaml)"`)
	g.call("ResumeChats", "")
	g.run("echo COMPOSE_FILE=compose.standby.yaml:compose.override.yaml >> .env")
	g.follow("standby.md", "docker compose up -d --wait postgres", "docker compose run --rm --no-deps approvald approvalctl ledger copy --to postgres", up)
	g.healthy(services...)
	assert.Contains(g.t, g.run("docker compose exec approvald approvalctl show first"), "across-a-crash")

	active, standby := g.roles()
	for _, signal := range []string{"KILL", "STOP"} {
		waiting := g.ask(run, "across-SIG"+signal)
		g.signalContainer(signal, active)
		waiting.allow()
		g.until("curl -fsS http://127.0.0.1:18789/readyz http://127.0.0.1:18799/readyz --fail-early")
		if signal == "STOP" {
			g.signalContainer("CONT", active)
		}
		successor := standby
		active, standby = g.roles()
		assert.Equal(g.t, successor, active, "after SIG"+signal)
	}

	// The rolling upgrade, to an image with one more file.
	waiting := g.ask(run, "across-an-upgrade")
	g.run("mkdir workers && echo next > workers/approval-next")
	g.follow("standby.md", "docker compose build")
	g.run(fmt.Sprintf("for service in %s %s edge-2 edge; do docker compose up -d --no-deps --wait $service; done", standby, active))
	g.follow("standby.md", up)
	waiting.allow()
	for _, service := range []string{"approvald", "approvald-2", "edge", "edge-2", "telegram"} {
		g.run("docker cp approvald-" + service + "-1:/usr/bin/approval-next /tmp/")
	}

	g.reboot()
	// The fake Telegram went down with the guest, and its worker is not healthy without it.
	g.call("ResumeChats", "")
	g.healthy(services...)
	g.roles()
	assert.Contains(g.t, g.run("docker compose exec approvald approvalctl history"), "across-an-upgrade")
}
