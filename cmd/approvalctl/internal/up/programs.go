package up

import (
	"cmp"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/worker"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/workerinfo"
)

// plan decides what each child runs, and with which part of the environment.
type plan struct {
	state settings.State
	env   map[string]string
}

func newPlan(state settings.State, environ []string) plan {
	p := plan{state: state, env: map[string]string{}}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		p.env[name] = value
	}
	p.env["APPROVALD_STATE_DIR"] = string(state)
	// With a database, this approvald may be the standby, and edge and the workers must find the active one.
	if !cli.Settings().HasDatabase() || p.env["APPROVALD_ADDR"] == "" {
		p.env["APPROVALD_ADDR"] = "unix:" + cli.Settings().Socket(state)
	}
	p.env["APPROVALD_LOG_FORMAT"] = cmp.Or(p.env["APPROVALD_LOG_FORMAT"], "text")
	return p
}

func (p plan) approvald() program {
	return program{"approvald", []string{"approvald", "serve"}, p.environ(nil, func(variable string) bool {
		return replacesToken(variable) || strings.HasPrefix(variable, settings.DatabaseVariable)
	})}
}

func (p plan) edge() program {
	own := map[string]string{"APPROVALD_TOKEN_FILE": p.tokenFile("edge")}
	if token := p.env[settings.TokenVariable("edge")]; token != "" {
		own = map[string]string{"APPROVALD_TOKEN": token}
	}
	// With threads for every core, edge would take turns with approvald for each, and send its frames one at a time.
	own["GOMAXPROCS"] = cmp.Or(p.env["GOMAXPROCS"], strconv.Itoa(max(1, runtime.GOMAXPROCS(0)/2)))
	return program{"approval-edge", []string{"approval-edge"}, p.environ(own, func(string) bool { return false })}
}

// replacesToken reports whether a variable stands in for one of the tokens that approvald generates.
func replacesToken(variable string) bool {
	return strings.HasPrefix(variable, "APPROVALD_CHANNEL_") && strings.HasSuffix(variable, "_TOKEN_FILE") ||
		slices.ContainsFunc(settings.BuiltInTokens, func(name string) bool { return strings.TrimSuffix(variable, "_FILE") == settings.TokenVariable(name) })
}

// worker returns false for a channel whose worker runs elsewhere.
func (p plan) worker(name string, channel config.Channel) (program, bool) {
	platform, _ := config.SplitChannel(name)
	argv := channel.Command
	if name, installed := worker.Program(platform); argv == nil && installed {
		argv = []string{name}
	}
	own := map[string]string{"APPROVALD_CHANNEL": name, "APPROVALD_TOKEN_FILE": p.channelTokenFile(name, channel)}
	maps.Copy(own, channel.Env)
	// A bot's secret in the environment belongs to the platform's unnamed account.
	prefix := workerinfo.Prefix(name)
	env := p.environ(own, func(variable string) bool { return strings.HasPrefix(variable, prefix) && !replacesToken(variable) })
	return program{"the " + name + " worker", argv, env}, len(argv) > 0
}

func (p plan) tokenFile(name string) string {
	return cmp.Or(p.env[settings.TokenVariable(name)+"_FILE"], p.state.TokenFile(name))
}

func (p plan) channelTokenFile(name string, channel config.Channel) string {
	return cmp.Or(channel.TokenFile, p.tokenFile(settings.ChannelTokenName(name)))
}

// environ returns the environment with own added, and with only the secrets that the child needs.
func (p plan) environ(own map[string]string, needs func(variable string) bool) []string {
	env := maps.Clone(p.env)
	maps.DeleteFunc(env, func(name, _ string) bool {
		secret := strings.TrimSuffix(name, "_FILE")
		if !strings.HasPrefix(name, "APPROVALD_") || !workerinfo.NamesSecret(secret) && secret != settings.DatabaseVariable {
			return false
		}
		replaced := own[secret] != "" || own[secret+"_FILE"] != ""
		return replaced || !needs(name)
	})
	maps.Copy(env, own)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}
