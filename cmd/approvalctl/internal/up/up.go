// Package up is `approvalctl up`, which runs the whole service in the foreground.
package up

import (
	"cmp"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/settings"
)

const (
	listenSetting  = "APPROVALD_EDGE_LISTEN"
	certSetting    = "APPROVALD_EDGE_TLS_CERT_FILE"
	keySetting     = "APPROVALD_EDGE_TLS_KEY_FILE"
	defaultAddress = "127.0.0.1:18789"
)

// settingFlags are the flags that stand for a setting of the children.
var settingFlags = []struct{ name, setting, usage string }{
	{"listen", listenSetting, "the `address` of the page and the APIs (default " + defaultAddress + ")"},
	{"public-url", "APPROVALD_PUBLIC_URL", "the `URL` at which people reach the page, for links"},
	{"base-path", "APPROVALD_BASE_PATH", "serve the page under this `path`"},
	{"tls-cert", certSetting, "serve HTTPS with this PEM certificate `file`"},
	{"tls-key", keySetting, "the certificate's PEM key `file`"},
	{"trusted-proxies", "APPROVALD_EDGE_TRUSTED_PROXIES", "`addresses` or CIDR ranges of reverse proxies, separated by commas"},
	{"allowed-origins", "APPROVALD_EDGE_ALLOWED_ORIGINS", "further browser `origins` that may connect, separated by commas"},
}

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
	for _, flag := range settingFlags {
		cmd.Flags().String(flag.name, "", flag.usage)
	}
	return cmd
}

func run(cmd *cobra.Command, _ []string) error {
	state, err := settings.StateDir()
	if err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	out, flushOut := cli.Stdout(cmd).Queued()
	defer flushOut()
	log, flushLog := cli.Stderr(cmd).Queued()
	defer flushLog()
	s := &stack{plan: newPlan(state, os.Environ()), out: out, log: log}
	for _, flag := range settingFlags {
		if value, _ := cmd.Flags().GetString(flag.name); value != "" {
			s.env[flag.setting] = value
		}
	}
	if s.site, err = settings.ParseSite(s.env["APPROVALD_PUBLIC_URL"], s.env["APPROVALD_BASE_PATH"]); err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	return s.run(cmd.Context())
}

// claimAddress settles where edge listens. Trying the address first keeps another program's answer from passing for edge's.
func (s *stack) claimAddress() error {
	address := cmp.Or(s.env[listenSetting], defaultAddress)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return cli.Exit(cli.ExitSettings, fmt.Errorf("%w; choose another HOST:PORT with --listen", err))
	}
	host, _, _ := net.SplitHostPort(address)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s.env[listenSetting] = net.JoinHostPort(host, port)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	s.edgeAddress = net.JoinHostPort(host, port)
	return listener.Close()
}

// edgeOrigin is how this machine reaches edge.
func (s *stack) edgeOrigin() string {
	if s.env[certSetting] != "" {
		return "https://" + s.edgeAddress
	}
	return "http://" + s.edgeAddress
}
