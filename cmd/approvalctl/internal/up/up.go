// Package up is `approvalctl up`, which runs the whole service in the foreground.
package up

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/edgesettings"
	"github.com/approvald/approvald/internal/settings"
)

// Command returns the up command.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run approvald, the page and the chat workers in the foreground",
		Long: `Run approvald, approval-edge and a worker for each configured channel, and start again whichever
crashes. SIGHUP reloads the configuration. Ctrl-C stops everything.

This is no security boundary: any program that runs as you can read the admin token.`,
		Args: cli.Args(),
		RunE: run,
	}
	cmd.Flags().AddFlagSet(new(edgesettings.Settings).Flags())
	cmd.Flags().Bool("service", false, "print no invite, since the output goes to a log")
	cmd.Flags().Lookup("service").Hidden = true
	return cmd
}

func run(cmd *cobra.Command, _ []string) error {
	state, err := cli.Settings().StateDir()
	if err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	out, flushOut := cli.Stdout(cmd).Queued()
	defer flushOut()
	log, flushLog := cli.Stderr(cmd).Queued()
	defer flushLog()
	s := &stack{plan: newPlan(state, cli.Settings().Environment()), out: out, log: log}
	s.asService, _ = cmd.Flags().GetBool("service")
	maps.Copy(s.env, FlagSettings(cmd.Flags()))
	if s.site, err = settings.ParseSite(s.env["APPROVALD_PUBLIC_URL"], s.env["APPROVALD_BASE_PATH"]); err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	return s.run(cmd.Context())
}

// FlagSettings returns the variables that the given ones of edge's flags stand for.
func FlagSettings(flags *pflag.FlagSet) map[string]string {
	env := map[string]string{}
	flags.Visit(func(flag *pflag.Flag) {
		if variable, value := edgesettings.Variable(flag), flag.Value.String(); variable != "" && value != "" {
			env[variable] = value
		}
	})
	return env
}

// claimAddress settles where edge listens. Trying the address first keeps another program's answer from passing for edge's.
func (s *stack) claimAddress() error {
	address := cmp.Or(s.env[edgesettings.ListenVariable], edgesettings.DefaultListen)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return cli.Exit(cli.ExitSettings, fmt.Errorf("%w; choose another HOST:PORT with --listen", err))
	}
	host, _, _ := net.SplitHostPort(address)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s.env[edgesettings.ListenVariable] = net.JoinHostPort(host, port)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	s.edgeAddress = net.JoinHostPort(host, port)
	s.env[settings.LocalURLVariable] = s.edgeOrigin()
	return listener.Close()
}

// edgeOrigin is how this machine reaches edge.
func (s *stack) edgeOrigin() string {
	if s.env[edgesettings.CertVariable] != "" {
		return "https://" + s.edgeAddress
	}
	// Browsers refuse passkeys at an IP address.
	if port, loopback := strings.CutPrefix(s.edgeAddress, "127.0.0.1:"); loopback {
		return "http://localhost:" + port
	}
	return "http://" + s.edgeAddress
}
