package service

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/up"
	"github.com/approvald/approvald/internal/settings"
)

const probeTimeout = 10 * time.Second

func status(cmd *cobra.Command, m manager) error {
	text, env, err := installed(m)
	if err != nil {
		return err
	}
	if text == nil {
		return cli.Exit(cli.ExitUnreachable, errors.New("the service is not installed; run `approvalctl service install`"))
	}
	if err := m.reachable(); err != nil {
		return cli.Exit(cli.ExitUnreachable, fmt.Errorf("cannot ask the service manager (%w); log in directly, not through su or sudo", err))
	}
	if err := serves(m, env); err != nil {
		return cli.Exit(cli.ExitUnreachable, fmt.Errorf("the service does not serve: %w. `approvalctl service logs` says why, and `approvalctl service install` starts it again", err))
	}
	out := cli.Stdout(cmd)
	out.Line(cli.Green("The service is running."))
	describe(out, m, env)
	return nil
}

// serves returns no error only if the manager's own process is the `up` of the state directory, and its edge reaches approvald.
func serves(m manager, env environment) error {
	pid, holder := m.pid(), up.PID(env.state())
	switch {
	case holder != 0 && holder != pid:
		return fmt.Errorf("another `approvalctl up` (process %d) runs in its place", holder)
	case pid == 0:
		return errors.New("it is not running")
	case holder == 0 || !env.listening():
		return errors.New("approvald does not listen")
	}
	// The certificate names the public host rather than this address, and the probe carries no secret.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := (&http.Client{Timeout: probeTimeout, Transport: transport}).Get(env.state().EdgeOrigin() + "/readyz")
	if err != nil {
		return fmt.Errorf("edge does not answer (%w)", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("edge is not ready (%s)", response.Status)
	}
	return nil
}

func describe(out *cli.Printer, m manager, env environment) {
	site, _ := settings.ParseSite(env["APPROVALD_PUBLIC_URL"], env["APPROVALD_BASE_PATH"]) // It has started with them.
	if site.Origin == "" {
		site.Origin = env.state().EdgeOrigin()
	}
	out.Line(cli.Dim("  Page   "), cli.Cyan(site.Origin+site.BasePath+"/"))
	out.Line(cli.Dim("  State  "), cli.Plain(string(env.state())))
	out.Line(cli.Dim("  File   "), cli.Plain(m.file()))
	out.Linef("%s", m.lifetime())
}
