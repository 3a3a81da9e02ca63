//go:build linux

package deploy_test

import (
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/test/internal/teststack"
)

func TestTheExampleConfigurationIsInactiveUntilUncommented(t *testing.T) {
	example := read(t, inRepo(t, "deploy", "config", "config.yaml"))
	inactive, err := config.Parse([]byte(example))
	require.NoError(t, err)
	assert.Equal(t, config.Default(), inactive)

	active, err := config.Parse([]byte(strings.ReplaceAll(example, "\n#", "\n")))
	require.NoError(t, err)
	assert.Len(t, active.Routes, 3)
	assert.Equal(t, config.Default().Limits, active.Limits)
}

func TestEachAlertFiresOnItsFaultAndNotBefore(t *testing.T) {
	promtool, rules := need(t, "promtool"), inRepo(t, "deploy", "prometheus", "alerts.yaml")
	must(t, exec.Command(promtool, "check", "rules", rules))
	must(t, exec.Command(promtool, "test", "rules", "testdata/alerts.yaml"))
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, rules), -1) {
		assert.Contains(t, read(t, "testdata/alerts.yaml"), alert[1])
		assert.Contains(t, read(t, inRepo(t, "docs", "monitoring.md")), alert[1])
	}
}

// A counter that first appears at 1 shows no increase, so each series has to exist before anything goes wrong.
func TestAlertsUseOnlySeriesThatAFreshStackExports(t *testing.T) {
	platforms, addrs := startChats(t), []string{teststack.FreeAddr(t), teststack.FreeAddr(t)}
	stack := teststack.New(t, teststack.Options{Config: chatConfig + refusingWebhook(t), Env: []string{"APPROVALD_METRICS_LISTEN=" + addrs[0]}})
	stack.StartProcess("approval-telegram", append(platforms.telegram.Env(), "APPROVALD_CHANNEL_HEALTH_ADDR="+addrs[1])).AwaitLog("attached")
	requireExported(t, false, addrs...)
}

func metrics(t *testing.T, addr string) string {
	response, err := http.Get("http://" + addr + "/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(text)
}

// requireExported checks either the series about standbys or all the others.
func requireExported(t *testing.T, ofStandbys bool, addrs ...string) {
	exported := "\n"
	for _, addr := range addrs {
		exported += metrics(t, addr)
	}
	selectors := regexp.MustCompile(`\b((?:approvald|process)_\w+)(?:\{(reason="[^"]*")\})?`).FindAllStringSubmatch(read(t, inRepo(t, "deploy", "prometheus", "alerts.yaml")), -1)
	selectors = slices.DeleteFunc(selectors, func(selector []string) bool { return strings.Contains(selector[1], "standby") != ofStandbys })
	require.NotEmpty(t, selectors)
	for _, selector := range selectors {
		assert.True(t, regexp.MustCompile(`\n`+selector[1]+`[{ ].*`+selector[2]).MatchString(exported), "nothing exports %s", selector[0])
	}
}

func TestDpkgAcceptsEveryVersionAndSortsThemByAge(t *testing.T) {
	dpkg, previous := need(t, "dpkg"), "0~"
	for _, described := range []string{"", "705fe18", "705fe18-dirty", "v0.1.0-rc.1", "v0.1.0-rc.1-2-gabc1234", "v0.1.0", "v0.1.0-9-gfff0000", "v0.1.0-10-g0001111-dirty", "v0.2.0"} {
		version := strings.TrimSpace(must(t, exec.Command(inRepo(t, "deploy", "package", "version.sh"), described)))
		must(t, exec.Command(dpkg, "--validate-version", version))
		must(t, exec.Command(dpkg, "--compare-versions", previous, "lt", version))
		previous = version
	}
}
