package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/up"
	"github.com/approvald/approvald/cmd/approvalctl/internal/worker"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/workerinfo"
)

// choosePlatform takes the flag, or else the one platform that there are signs of, or else asks.
// Then it has that platform's worker describe itself.
func (s *setup) choosePlatform(ctx context.Context, configured *config.Config) (err error) {
	known := worker.Installed()
	likely := slices.DeleteFunc(slices.Clone(known), func(name string) bool {
		_, has := configured.Channels[name]
		return !has && !hasSecretInEnvironment(name)
	})
	for name, channel := range configured.Channels {
		if len(channel.Command) > 0 && !strings.Contains(name, "/") && !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	slices.Sort(known)
	if len(known) == 0 {
		return cli.Usagef("no worker is installed: put approval-NAME beside approvalctl, or on PATH")
	}
	if s.channel == "" && s.prompter != nil {
		s.channel, err = s.prompter.line("Answer from "+oneOf(known)+"?", append(likely, "")[0], func(name string) bool {
			return slices.Contains(known, strings.ToLower(name))
		})
	} else if s.channel == "" && len(likely) == 1 {
		s.channel = likely[0]
	}
	if err != nil {
		return err
	}
	s.channel = strings.ToLower(s.channel)
	if !slices.Contains(known, s.channel) {
		return cli.Usagef("give --channel with %s; for another NAME, put its worker approval-NAME on PATH", oneOf(known))
	}
	s.worker = configured.Channels[s.channel]
	if s.worker.Command != nil && len(s.worker.Command) == 0 {
		return cli.Usagef("the configuration has `command: []` for %s, so its worker runs elsewhere; set it up there, or remove that line", s.channel)
	}
	s.platform, err = up.Worker(s.state, s.channel, s.worker).Describe(ctx, s.channel)
	return err
}

func hasSecretInEnvironment(platform string) bool {
	return slices.ContainsFunc(cli.Settings().Environment(), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return value != "" && strings.HasPrefix(name, workerinfo.Prefix(platform)) && workerinfo.NamesSecret(strings.TrimSuffix(name, "_FILE"))
	})
}

func oneOf(names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
